select exists (from raw.threads where is_secondhand) or exists (from raw.responses where is_restated)
