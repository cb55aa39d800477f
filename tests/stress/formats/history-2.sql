-- Made history-2.db: histories and a key store in format 2. Never make that file again.
PRAGMA page_size = 512;

CREATE TABLE feed(sku, price, at, gone);
CREATE VIRTUAL TABLE prices USING history(input=feed, business_key=sku, type2=price, updated_at=at, deleted=gone);
CREATE VIRTUAL TABLE stock USING history(input=(SELECT sku, price, at FROM feed WHERE NOT gone), business_key=sku,
  type2=price, updated_at=at, snapshots=true, deletes=close);
INSERT INTO feed VALUES
  ('pen', 2, '2025-01-01', 0), ('pen', 2, '2025-02-01', 0), ('pen', NULL, '2025-04-01', 1), ('ink', 9, '2025-01-01', 0);
SELECT history_load('prices', '2025-05-01'), history_load('stock', '2025-05-01');
INSERT OR REPLACE INTO prices(sku, price, valid_from, valid_to) VALUES ('pen', 7, '2025-03-01', '2025-03-10');
INSERT INTO prices(sku, price, valid_from) VALUES ('cap', 1, '2025-01-01');
SELECT history_undo('prices');

CREATE VIRTUAL TABLE members USING key_store();
SELECT supernatural_key('members', 'ann'), supernatural_key('members', 'bo'), supernatural_key('members', 'cy');
SELECT supernatural_key_merge('members', 2, 1), supernatural_key_erase('members', 3);
