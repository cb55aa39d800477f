-- Two made-up histories of the same flats. A blank end is open.
CREATE TABLE leases(flat TEXT, tenant TEXT, since TEXT, until TEXT);
INSERT INTO leases VALUES
  ('Attic', 'Ines', '2022-03-01', '2023-08-31'), ('Attic', 'Omar', '2023-11-01', ''),
  ('Corner', 'Bo', '2022-01-01', '2022-12-31'), ('Corner', 'Ada', '2023-01-01', '2024-09-30'),
  ('Garden', 'Cy', '2022-06-15', '2023-04-30'), ('Garden', 'Ines', '2023-09-01', ''),
  ('Studio', 'Di', '2022-09-01', '2024-02-29'), ('Studio', 'Bo', '2024-05-01', '');
CREATE TABLE rents(flat TEXT, rent INTEGER, since TEXT, until TEXT);
INSERT INTO rents VALUES
  ('Attic', 700, '2022-01-01', '2023-12-31'), ('Attic', 760, '2024-01-01', ''),
  ('Corner', 950, '2022-01-01', '2023-06-30'), ('Corner', 990, '2023-07-01', ''),
  ('Garden', 1100, '2022-01-01', '2024-03-31'), ('Garden', 1180, '2024-04-01', ''),
  ('Studio', 540, '2022-01-01', '');
-- In the editor:
-- Who paid which rent, and when? A row ends wherever the tenant or the rent changes.
DROP TABLE IF EXISTS paid;
CREATE VIRTUAL TABLE paid USING temporal_join(bounds=closed,
  input=(table=leases, from=since, to=until),
  input=(table=rents, from=since, to=until, on=flat));

SELECT flat, tenant, rent, valid_from, valid_to FROM paid ORDER BY flat, valid_from;
