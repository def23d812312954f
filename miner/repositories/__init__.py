"""Apriori as SQL: singletons, pairs, triples. A repository never asks which engine it has."""
