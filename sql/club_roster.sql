-- Questions about a roster: is it sound, who held which office on a day, and how many members were there each month?
--
--   sqlite3 -cmd '.load build/almanac' < sql/club_roster.sql
--
-- To use it, replace the two tables with your own. Here a term's last day is the next one's first, hence half_open.

CREATE TABLE terms(member, section, start, end);
INSERT INTO terms VALUES
  ('Ada', 'rowing',  '2023-01-01', '2024-01-01'), ('Ada', 'rowing',  '2024-01-01', ''),
  ('Bo',  'rowing',  '2023-06-01', '2024-02-15'), ('Bo',  'sailing', '2024-02-01', ''),
  ('Cy',  'sailing', '2023-03-01', '2024-01-10'), ('Cy',  'sailing', '2024-03-20', '');

CREATE TABLE offices(member, office, start, end);
INSERT INTO offices VALUES
  ('Ada', 'chair', '2023-04-01', ''), ('Cy', 'treasurer', '2023-04-01', '2024-04-01'), ('Bo', 'treasurer', '2024-04-01', '');

.mode table

-- Check a history before you count on it. Bo changed section two weeks before the old term ended.
CREATE VIRTUAL TABLE faults USING temporal_check(input=terms, dimensions=member, from=start, to=end, bounds=half_open);
SELECT member, problem, valid_from, valid_to, row ->> 'section' AS earlier, other_row ->> 'section' AS later
FROM faults ORDER BY member;

-- Who held which office on a day, and from which section? The left join keeps an officer who was no member.
CREATE VIRTUAL TABLE officers USING temporal_join(bounds=half_open,
  input=(table=offices, from=start, to=end),
  input=(table=terms, from=start, to=end, on=member, join=left));
SELECT office, member, coalesce(section, 'not a member') AS section FROM officers
WHERE valid_on = '2024-02-01' ORDER BY office;

-- Members per section on the first of each month. A distinct count is safe from terms that overlap.
CREATE VIRTUAL TABLE monthly USING temporal_squash(
  input=terms, dimensions=section, from=start, to=end, bounds=half_open,
  dimcounts=member, unit=month, until=2024-04, column_names=snake);
SELECT section, period, member_count FROM monthly WHERE period >= '2024-01' ORDER BY section, period;

-- Unbroken membership, whatever the section, and then its days in each year. One operator's result is the next one's
-- input, and brings its bounds along.
CREATE VIRTUAL TABLE spells USING temporal_merge(input=terms, dimensions=member, from=start, to=end, bounds=half_open);
CREATE VIRTUAL TABLE yearly USING temporal_split(input=spells, unit=year, until=2024);
SELECT member, period AS year, CAST(sum(julianday(valid_to) - julianday(valid_from)) AS INTEGER) AS days
FROM yearly GROUP BY member, year ORDER BY member, year;
