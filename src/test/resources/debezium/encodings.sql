create table encoded(id int primary key, price numeric(10, 2), free numeric, day date, clock time, stamp timestamp, span interval);
insert into encoded values (1, -12.25, 0.5, '1969-12-31', '23:59:59.125', '1969-12-31 23:59:59.125', '01:02:03.5');
-- changes
insert into encoded values (2, 12.25, 1234.5, '2024-02-29', '00:00:00', '2024-02-29 12:00:00', '-00:00:01');
