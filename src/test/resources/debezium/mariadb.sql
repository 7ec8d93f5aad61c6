create table typed(
  id bigint primary key, tiny tinyint default 1, small smallint unsigned, medium mediumint, whole int unsigned, big bigint unsigned,
  flag boolean, ratio float, exact double, price decimal(10, 2) default 1, wide decimal(65, 30), code char(3), label varchar(20) default 'none',
  note text, data varbinary(10), large blob, day date, clock time(6), stamp datetime, stamp6 datetime(6), instant timestamp(6) null,
  era year, feeling enum('calm', 'tense'), choices set('a', 'b', 'c'), doc json) character set utf8mb4;
insert into typed values
  (1, -128, 65535, -8388608, 4294967295, 18446744073709551615, true, 0.5, 1e-30, -12345678.9, 0.000000000000000000000000000001, 'abc', 'é€😀',
   'a\tb\n"c"\\', x'00ff', x'ff00', '1969-12-31', '23:59:59.999999', '1000-01-01 00:00:00', '9999-12-31 23:59:59.999999', '2024-03-31 02:30:00.5',
   2155, 'tense', 'a,c', '{"a": [1, null]}');
insert into typed(id, tiny, price, label) values (2, null, null, null);
create table native(id int primary key, bits bit(10), span time);
insert into native values (1, b'1000000011', '-100:00:01');
-- changes
insert into typed select id + 10, tiny, small, medium, whole, big, flag, ratio, exact, price, wide, code, label, note, data, large, day, clock,
  stamp, stamp6, instant, era, feeling, choices, doc from typed;
update typed set id = 3 where id = 1;
delete from typed where id = 2;
insert into native values (2, b'0000000001', '838:59:59');
