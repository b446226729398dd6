create table note (id serial primary key, title text not null unique, done boolean not null default false, made timestamptz not null default now());
insert into note (title) values ('Buy milk');
