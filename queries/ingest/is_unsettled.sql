select exists (from raw.meta where name = 'unsettled') or exists (from raw.threads) and not exists (from raw.thread_owners)
