-- Release 0.2 kept a join's `where` and a lookup's `when` in the input's view. It wrote conditions-0.2.0.db from this.
PRAGMA page_size = 512;
CREATE TABLE line(id INTEGER PRIMARY KEY, item TEXT, qty TEXT, day TEXT);
INSERT INTO line VALUES (1, 'mug', '2', '2024-01-10'), (2, 'mug', '150', '2024-03-05'), (3, 'pen', '7', '2024-03-06');
CREATE TABLE price(item TEXT, amount, state TEXT, grade TEXT);
INSERT INTO price VALUES ('mug', 8, 'sold', 'a'), ('pen', 2, 'withdrawn', 'b');
CREATE TABLE stock(item TEXT);
INSERT INTO stock VALUES ('pen');
CREATE TABLE shelf(item TEXT, state TEXT);
INSERT INTO shelf VALUES ('mug', 'full'), ('pen', 'empty');

CREATE VIRTUAL TABLE large USING temporal_join(input=(table=line, where='qty >= 7 AND qty / 2 <> 3'));
CREATE VIRTUAL TABLE unsold USING temporal_join(input=(table=line),
  input=(table=price, on=item, join=anti, where='state = ''sold'''));
CREATE VIRTUAL TABLE priced USING conditional_lookup(input=line,
  field=(name=list, lookup=(table=price, column=amount, on=item, when='qty < 100')),
  field=(name=grade, lookup=(table=price, column=grade, on=item, when='list > 5')),
  field=(name=bulk, lookup=(table=price, column=amount, on=item, when='qty >= 100')));

CREATE TABLE sale(id INTEGER PRIMARY KEY, item TEXT);
INSERT INTO sale SELECT id, item FROM line;
CREATE VIRTUAL TABLE stocked USING temporal_join(input=(table=sale, where='item IN (SELECT item FROM stock)'));
CREATE VIRTUAL TABLE of_query USING temporal_join(input=(table=(SELECT * FROM sale), where='id > 2'));
CREATE VIRTUAL TABLE unshelved USING temporal_join(input=(table=sale),
  input=(table=shelf, on=item, join=anti, where='state = ''full'''));
CREATE VIRTUAL TABLE asking USING conditional_lookup(input=sale,
  field=(name=early, lookup=(table=price, column=amount, on=item, when='id < 2')),
  field=(name=held, lookup=(table=price, column=amount, on=item, when='item IN (SELECT item FROM stock)')),
  field=(name=again, lookup=(table=price, column=grade, on=item, when='id < 2')),
  field=(name=second, lookup=(table=price, column=grade, on=item, when='rowid = 2')));

CREATE TABLE daily(id, day, qty);
CREATE VIRTUAL TABLE series USING derive_series(input=line, time_column=day, value_column=qty, frequency=mm, label=start,
  value='sum(?)', output=daily, series_column=id, series_id=1);
SELECT derive_series('series');

ALTER TABLE line RENAME qty TO quantity;
ALTER TABLE shelf RENAME state TO fill;
ALTER TABLE stock RENAME TO store;
VACUUM;
