-- Made history-2-edited.db in format 2, where an edit with no end hid all later rows. Never make that file again.
PRAGMA page_size = 512;
CREATE TABLE crm(id, city);
INSERT INTO crm VALUES (1, 'Bonn'), (2, 'Bonn');
CREATE VIRTUAL TABLE dim USING history(input=crm, business_key=id, type2=city);
SELECT history_load('dim', '2025-01-01');
UPDATE crm SET city = 'Crok';
SELECT history_load('dim', '2025-02-01');
INSERT OR REPLACE INTO dim(id, city, valid_from) VALUES (1, 'Cork', '2025-01-01'), (2, 'Cork', '2025-01-01');
UPDATE crm SET city = 'Oslo' WHERE id = 2;
SELECT history_load('dim', '2025-03-01');
