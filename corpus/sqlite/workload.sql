PRAGMA foreign_keys = ON;
CREATE TABLE customer (id INTEGER PRIMARY KEY, name TEXT NOT NULL, region INTEGER NOT NULL);
CREATE TABLE product (id INTEGER PRIMARY KEY, title TEXT UNIQUE, cents INTEGER CHECK (cents > 0));
CREATE TABLE sale (
  id INTEGER PRIMARY KEY,
  customer INTEGER REFERENCES customer,
  product INTEGER REFERENCES product,
  day INTEGER,
  quantity INTEGER
);
CREATE INDEX sale_by_customer ON sale (customer, day);
CREATE VIEW number AS
  WITH RECURSIVE counter (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM counter) SELECT n FROM counter;

BEGIN;
INSERT INTO customer
  SELECT n, char(65 + below(26), 97 + below(26), 97 + below(26)) || printf(' %x', below(1000000)), below(12)
  FROM number LIMIT 3000;
INSERT INTO product SELECT n, printf('item %03d-%d', below(1000), n), 50 + below(9000) FROM number LIMIT 800;
INSERT INTO sale SELECT n, below(3000), below(1 + below(800)), n / 80, 1 + below(5) FROM number LIMIT 30000;
COMMIT;
CREATE INDEX sale_by_product ON sale (product);
ANALYZE;

SELECT region, count(DISTINCT customer) AS buyers, sum(quantity * cents) AS cents
FROM sale JOIN customer ON customer.id = customer JOIN product ON product.id = product
GROUP BY region ORDER BY 3 DESC LIMIT 4;

SELECT title, sum(quantity) AS sold
FROM product JOIN sale ON product.id = product JOIN customer ON customer.id = customer
WHERE name LIKE '%a%' AND title GLOB '*[0-4]-*'
GROUP BY title ORDER BY sold DESC, title LIMIT 4;

SELECT max(gap) AS longest_gap, sum(gap) AS all_gaps
FROM (SELECT day - lag(day) OVER (PARTITION BY customer ORDER BY day) AS gap FROM sale);

SELECT count(*) AS lapsed FROM customer
WHERE NOT EXISTS (SELECT 1 FROM sale WHERE sale.customer = customer.id AND day > 300);

BEGIN;
UPDATE sale SET day = day + 7, quantity = quantity + 1 WHERE product % 5 = 0;
SAVEPOINT mistake;
DELETE FROM sale WHERE customer IN (SELECT id FROM customer WHERE region < 2);
ROLLBACK TO mistake;
DELETE FROM sale WHERE day < 40;
COMMIT;

SELECT count(*) AS sales, sum(quantity * day) AS checksum FROM sale;
PRAGMA integrity_check;
