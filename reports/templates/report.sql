-- The SQL behind the report. Run it, or paste any part, with:
-- {{ sql_command | replace("\n", " ") }}

-- The headline numbers
{{ headline_sql }};

-- What changed, by agent
{{ changes_sql }};
{% for chart in charts %}

-- The chart {{ chart.name }}
{{ chart.sql }};
{% endfor %}
{% for section in sections %}
{% for table in section.tables %}

-- The table "{{ table.title }}"
{{ table.sql }};
{% endfor %}
{% endfor %}
{% for group in groups if group.sql %}

-- The rule {{ group.rule | replace("\n", " ") }}
{{ group.sql }}
;
{% endfor %}
