-- Made history-1.db, with release 0.1.0: a history and a key store in format 1. Never make that file again.
PRAGMA page_size = 512;

CREATE TABLE feed(sku, label, price, at);
CREATE VIRTUAL TABLE prices USING history(input=feed, business_key=sku, type1=label, type2=price, updated_at=at);
INSERT INTO feed VALUES
  ('pen', 'Pne', 2, '2025-01-01'), ('pen', 'Pne', 2, '2025-02-01'), ('pen', 'Pne', 3, '2025-03-01'), ('pen', 'Pen', 3, '2025-04-01'),
  ('ink', 'Ink', 9, '2025-01-01');
SELECT history_load('prices');

CREATE VIRTUAL TABLE members USING key_store();
SELECT supernatural_key('members', 'ann'), supernatural_key('members', 'bo'), supernatural_key('members', 'cy');
