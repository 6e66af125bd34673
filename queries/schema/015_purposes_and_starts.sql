alter table raw.responses add column disturbance varchar;
alter table raw.steps add column purpose varchar;
