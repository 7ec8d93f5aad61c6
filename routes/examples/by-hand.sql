-- The event table and trigger that by-hand.yaml reads, for PostgreSQL. `spoor run --no-install` can read it too.
create table cdc_event (
  id bigint generated always as identity primary key,
  table_name text not null,
  pk text not null,
  action text not null,
  ts timestamptz not null default now()
);

create function log_item() returns trigger language plpgsql as $$
begin
  -- A changed key needs both its old and its new value.
  if tg_op = 'DELETE' or old.id <> new.id then
    insert into cdc_event (table_name, pk, action) values ('item', old.id, 'd');
  end if;
  if tg_op <> 'DELETE' then
    insert into cdc_event (table_name, pk, action) values ('item', new.id, lower(left(tg_op, 1)));
  end if;
  return null;
end $$;

create trigger log_item after insert or update or delete on item for each row execute function log_item();
