CREATE TABLE shops(id INTEGER PRIMARY KEY, "the name of the shop" TEXT COLLATE NOCASE, open);
INSERT INTO shops VALUES (1, 'a shop with a long name', 1), (2, 'another with a long name', 0);
CREATE TABLE sales(shop REFERENCES shops, "the month of the sale", "the amount of the sale");
INSERT INTO sales VALUES (1, '2024-01', '1.234,5'), (2, '2024-02', 'not known at the time'), (1, '2024-02', 7);
CREATE VIRTUAL TABLE past USING history(input=shops, business_key=id, type2=("the name of the shop", open), backdate_first=true);
SELECT history_load('past', '2024-01-15');

-- Steps
CREATE VIRTUAL TABLE named USING conditional_lookup(input=sales, raw_only=shop,
  field=(name="a field with a long name", lookup=(table=shops, column="the name of the shop", current=open)),
  field=(name=later, lookup=(table=shops, column="the name of the shop", on=(id >= shop, open <> 2), operator=max)));
SELECT * FROM named;
CREATE VIRTUAL TABLE placed USING temporal_join(input=(table=sales, period="the month of the sale", unit=month),
  input=(table=past, on=(id = sales.shop), join=left));
CREATE VIRTUAL TABLE monthly USING temporal_squash(input=placed, dimensions="the name of the shop", unit=month,
  summary="the amount of the sale", decimal_mark=',', missing_values=(7, 'a marker with a long name'), column_names=snake);
SELECT * FROM monthly;
