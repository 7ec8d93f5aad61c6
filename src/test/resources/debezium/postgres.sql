create type mood as enum ('calm', 'tense');
create table typed(
  id bigint primary key, flag boolean default true, small smallint, whole int not null default 7, ratio real, exact float8,
  price numeric(10, 2) default 1, wide numeric(38, 10), free numeric, code char(3), label varchar(20) default 'none', note text,
  data bytea, day date, clock time, clock3 time(3), zoned_clock timetz, stamp timestamp, stamp3 timestamp(3), instant timestamptz,
  span interval, ident uuid, doc jsonb, page xml, address inet, feeling mood, bits bit(10), range int4range,
  numbers int[], bigs bigint[], texts text[], flags boolean[], ratios float8[], prices numeric(5, 2)[], days date[],
  instants timestamptz[], idents uuid[]);
insert into typed values
  (1, true, -32768, 2147483647, 0.1, 1e-300, -12345678.9, 1234567890123456789012345678.0123456789, 1.50, 'abc', 'é€😀',
   E'a\tb\n"c"\\', '\x00ff', '1969-12-31', '23:59:59.999999', '01:02:03.4', '13:37:03.5+00', '1969-12-31 23:59:59.000001',
   '2024-02-29 12:00:00.12', '2024-03-31 02:30:00.5+02', '-01:02:03.5', md5('a')::uuid, '{"a": [1, 2.50, null]}', '<a>b</a>',
   '10.0.0.1', 'tense', b'0100000011', '[1,5)', '{1,null}', '{9223372036854775807}', '{"b,c","",null,"\"\\","NULL"}', '{t,f}',
   '{1.5}', '{1.50,-2}', '{2024-01-01}', '{"2024-01-01 00:00:00+00"}', array[md5('b')::uuid]);
insert into typed(id, flag, price, label) values (2, null, null, null);
insert into typed(id, ratio, exact, day, clock, stamp, instant, numbers) values
  (3, 'NaN', 'Infinity', 'infinity', '24:00:00', 'infinity', 'infinity', '{}'),
  (4, '-Infinity', 'NaN', '-infinity', '00:00:00', '-infinity', '-infinity', null),
  (5, 0, 0, '0044-03-15 BC', null, '12345-01-01 00:00:00', '0001-01-01 00:00:00+00', null);
create table toasted(id int primary key, name text, body text, data bytea, doc jsonb, texts text[], numbers int[], idents uuid[]);
alter table toasted alter body set storage external, alter data set storage external, alter doc set storage external,
  alter texts set storage external, alter numbers set storage external, alter idents set storage external;
insert into toasted select id, 'first', repeat('x', 2100), repeat('y', 2100)::bytea, to_jsonb(repeat('z', 2100)), array[repeat('t', 2100)],
  array_fill(id, array[530]), array_fill(md5('a')::uuid, array[135]) from generate_series(1, 2) id;
create table pair(day date, code text, amount numeric, primary key (code, day));
insert into pair values ('2024-01-01', 'a', 1), ('2024-01-01', 'b', 2);
create table unkeyed(name text, size int);
alter table unkeyed replica identity full;
insert into unkeyed values ('a', 1), ('a', 1), ('b', null);
create table emptied(id int primary key);
insert into emptied values (1), (2), (3);
-- changes
create temporary table copied as table typed;
update copied set id = id + 10;
insert into typed table copied;
drop table copied;
delete from typed where id = 2;
update toasted set name = 'second';
update toasted set id = 3 where id = 1;
update toasted set name = 'third' where id = 3;
update pair set code = 'c' where code = 'a';
alter table pair add extra text;
update pair set extra = 'new' where code = 'b';
update unkeyed set size = 2 where name = 'b';
delete from unkeyed where ctid = (select min(ctid) from unkeyed where name = 'a');
truncate emptied;
insert into emptied values (2), (4);
