-- A database with every kind of stored data. round.sql adds to it.
CREATE TABLE rounds(round INTEGER PRIMARY KEY);
CREATE TABLE sales(id INTEGER PRIMARY KEY, at, shop, customer, amount, price);
CREATE TABLE people(number PRIMARY KEY, city, name);
CREATE TABLE readings(gauge, at, level);
CREATE TABLE retained(at, level);
CREATE TABLE given(customer, counted, hashed, guid, digests);

CREATE VIRTUAL TABLE shops USING squash(input=sales, dimensions=shop, subtotals=rollup, store=true, measures=(
  total='sum(amount)', money='sum(price)', mean='avg(amount)', n='count(*)', buyers='count(DISTINCT customer)',
  low='min(amount)', high='max(customer)', middle='median(amount)', top='percentile(amount, 93)',
  spread='std_dev(amount)', square='variance_pop(price)', earliest='first(customer)', latest='last(customer)',
  best='max_by(customer, amount)', worst='min_by(customer, amount)'));
CREATE VIRTUAL TABLE once USING squash(input=sales, dimensions=shop, store=true,
  measures=(letters='sum_once(length(customer), customer)'));
CREATE VIRTUAL TABLE months USING timeseries(input=sales, time=at, time_zone='America/Sao_Paulo', dimensions=shop,
  period_types=YTD, store=true, measures=(revenue='sum(amount)', spread='std_dev(amount)', fresh='count_new(customer)',
  held='closing(amount, customer)', opened='opening(price)'));

CREATE VIRTUAL TABLE counted USING key_store(first=1000, increment=10);
CREATE VIRTUAL TABLE hashed USING key_store(key_type=database_unique, algorithm=sha256);
CREATE VIRTUAL TABLE guids USING key_store(key_type=guid);
CREATE VIRTUAL TABLE versions USING history(input=people, business_key=number, type2=city, type1=name, deletes=close);

CREATE VIRTUAL TABLE daily USING derive_series(input=readings, dimensions=gauge, time_column=at, value_column=level,
  frequency=dd, time_zone='Europe/Berlin', track_changes=true, value=(mean='avg(?)', middle='median(?)',
  spread='std_dev(?)', weighted='time_weighted_avg(?)', rise='delta(?)'));
CREATE VIRTUAL TABLE pruning USING derive_series(input=retained, time_column=at, value_column=level, frequency=dd,
  label=start, value=(low='min(?)', total='sum(?)'), delete_input_data_after='3 days');
