CREATE TABLE sales (order_id INTEGER, product_id INTEGER, country VARCHAR(20), sold_on DATE);

CREATE TABLE products (product_id INTEGER, name VARCHAR(20), category VARCHAR(20));

CREATE TABLE plants (soil VARCHAR(20), height INTEGER, kind VARCHAR(20));
