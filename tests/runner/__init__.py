"""The promises of docs/production.md, on real servers with real connections and signals."""
