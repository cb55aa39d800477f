CREATE TABLE river(site, at, level);
INSERT INTO river VALUES ('mill', '2024-01-01 10:00', 12), ('mill', '2024-01-01 11:00', 5), ('mill', '2024-01-02 07:00', 15),
  ('mill', '2024-01-04 07:00', 11);
CREATE VIRTUAL TABLE daily USING derive_series(input=river, dimensions=site, time_column=at, value_column=level, frequency=dd,
  value='avg(?)', delete_input_data_after=0);
CREATE VIRTUAL TABLE slower USING derive_series(input=daily, dimensions=site, time_column=at, value_column=level, frequency='2dd',
  value='avg(?)', delete_input_data_after=0);

-- Steps
CREATE VIRTUAL TABLE flood USING episodes(input=river, dimensions=site, time=at, when='level > 10', count_column=n, keep=true);
SELECT derive_series();
SELECT * FROM flood;
SELECT derive_series_erase('daily', 'mill');
