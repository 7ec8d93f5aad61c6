-- The sample database of the guides. It loads into PostgreSQL, MySQL, MariaDB and SQLite.
create table customer (
  id integer primary key,
  name varchar(80) not null,
  email varchar(120) not null unique,
  phone varchar(30)
);
create table orders (
  id integer primary key,
  customer_id integer not null,
  status varchar(20) not null default 'open',
  foreign key (customer_id) references customer (id)
);
create table order_line (
  id integer primary key,
  order_id integer not null,
  product varchar(80) not null,
  quantity integer not null check (quantity > 0),
  foreign key (order_id) references orders (id)
);
create index orders_customer on orders (customer_id);
create index order_line_order on order_line (order_id);

insert into customer values (1, 'Ann', 'ann@example.org', '555-0100'), (2, 'Bo', 'bo@example.org', null);
insert into orders values (1, 1, 'paid'), (2, 2, 'open');
insert into order_line values (1, 1, 'oak table', 1), (2, 1, 'oak chair', 4), (3, 2, 'elm shelf', 2);
