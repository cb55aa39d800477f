-- Made episodes-1.db, in format 1 of kept episodes. Never make that file again: a new format gets a new pair of files.
PRAGMA page_size = 512;

CREATE TABLE river(site, at, level);
INSERT INTO river VALUES ('mill', '2024-01-01 10:00', 12), ('mill', '2024-01-01 11:00', 5), ('mill', '2024-01-04 07:00', 15),
  ('mill', '2024-01-06 07:00', 11);
CREATE VIRTUAL TABLE flood USING episodes(input=river, dimensions=site, time=at, when='level > 10',
  measures=(peak='max(level)'), keep=true);
CREATE VIRTUAL TABLE daily USING derive_series(input=river, dimensions=site, time_column=at, value_column=level,
  frequency=dd, label=start, value='max(?)', delete_input_data_after=0);
CREATE VIRTUAL TABLE slower USING derive_series(input=daily, dimensions=site, time_column=at, value_column=level,
  frequency='2dd', label=start, value='max(?)', delete_input_data_after=0);
SELECT derive_series();
