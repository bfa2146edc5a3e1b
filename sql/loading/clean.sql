{# From text cells to the table `clean`. A row's `n` is its index in the source, from 0.
   icfsql/loading/faults.py puts each fault into words. #}
{% import 'values.sql' as values %}

{% macro parse(query, path, table, columns, id_roles, scale, time_style, max_rating, max_id_bytes) %}
{% set measure = columns | select('in', ('rating', 'trust')) | first | default(none) %}
COPY (
    WITH cells AS (
        SELECT
        {% for role, at in columns.items() %}
            nullif({{ values.trimmed('c' ~ at) if table.trims_cells else 'c' ~ at }}, '') AS "{{ role }}",
        {% endfor %}
            CASE WHEN c{{ columns.values() | first }} >= '!' THEN false
                 ELSE trim(concat({% for at in range(table.width) %}c{{ at }}, {% endfor %}''), ' ' || chr(9)) = ''
            END AS is_blank
        FROM ({{ query }})
    ), counted AS (
        SELECT *, {% if 'time' in columns %}try_cast("time" AS DOUBLE) AS time_count{% endif %} FROM cells
    ), converted AS (
        SELECT *,
        {% if measure %}
            {{ values.number('"' ~ measure ~ '"') }} AS number,
        {% endif %}
        {% if 'time' in columns %}
            {{ values.time('"time"', 'time_count', time_style) }} AS rated_at,
        {% endif %}
        FROM counted
    )
    SELECT
        {% for role in columns %}
        {# The text of a number or a time is needed only to report it. #}
        {{ '"' ~ role ~ '"' if role in id_roles or role == 'title'
           else 'CASE WHEN fault IS NOT NULL THEN "' ~ role ~ '" END' }} AS "{{ role }}",
        {% endfor %}
        {{ 'number,' if measure }} {{ 'rated_at,' if 'time' in columns }} fault
    FROM (
        SELECT *, CASE
            WHEN is_blank THEN 'blank'
            {% if table.header and table.trims_cells and columns | length > 1 %}
            WHEN {% for role, at in columns.items() %}"{{ role }}" = {{ table.header[at] | literal }}
                {{ 'AND' if not loop.last }} {% endfor %} THEN 'header'
            {% endif %}
            {% for role in id_roles %}
            WHEN "{{ role }}" IS NULL THEN '{{ role }} missing'
            WHEN strlen("{{ role }}") > {{ max_id_bytes }} THEN '{{ role }} long'
            WHEN contains("{{ role }}", chr(0)) THEN '{{ role }} nul'
            {% endfor %}
            {% if 'title' in columns %}
            WHEN contains(title, chr(0)) THEN 'title nul'
            {% endif %}
            {% if measure %}
            WHEN "{{ measure }}" IS NULL THEN '{{ measure }} missing'
            WHEN number IS NULL OR isnan(number) THEN '{{ measure }} ' ||
                CASE WHEN {{ values.has_ambiguous_comma('"' ~ measure ~ '"') }} THEN 'comma' ELSE 'not_number' END
            {% if scale %}
            WHEN number NOT BETWEEN '{{ scale.low }}'::DOUBLE AND '{{ scale.high }}'::DOUBLE THEN 'rating off_scale'
            {% endif %}
            WHEN abs(number) > {{ max_rating }} THEN '{{ measure }} huge'
            {% endif %}
            {% if 'time' in columns %}
            WHEN "time" IS NOT NULL
                AND NOT coalesce(rated_at BETWEEN TIMESTAMP '1000-01-01' AND TIMESTAMP '9999-12-31 23:59:59', false)
                AND NOT {{ values.is_placeholder('"time"') }} AND NOT starts_with("time", '0000-00-00')
                THEN 'time not_time'
            {% endif %}
        END AS fault
        FROM converted
    )
) TO {{ path | literal }} (FORMAT parquet, COMPRESSION uncompressed);

CREATE VIEW parsed AS
SELECT * EXCLUDE (file_row_number), file_row_number AS n
FROM read_parquet({{ path | literal }}, file_row_number = true, hive_partitioning = false);
{% endmacro %}

{% macro judge(gapped_roles) %}
CREATE VIEW judged AS
SELECT * REPLACE (CASE
    WHEN fault IS NOT NULL THEN fault
    {% for role in gapped_roles %}
    WHEN {{ values.is_placeholder('"' ~ role ~ '"') }} THEN '{{ role }} placeholder'
    {% endfor %}
END AS fault)
FROM parsed
{% endmacro %}

{% macro count_rows() %}
SELECT count(*) FILTER (fault IS NULL), count(*) FILTER (fault <> 'blank') FROM judged
{% endmacro %}

{% macro bad_rows(roles, limit) %}
SELECT n, fault, {% for role in roles %}"{{ role }}", {% endfor %}
FROM judged WHERE fault <> 'blank' ORDER BY n LIMIT {{ limit }}
{% endmacro %}

{# A table keeps the order in which its rows came, so rowid stands for the place in the source. #}
{% macro keep_good_rows(types, roles) %}
CREATE TABLE clean AS
SELECT
{% for role in roles %}
    {% if role in types %}try_cast("{{ role }}" AS {{ types[role] }})
    {% else %}{{ {'rating': 'number', 'trust': 'number', 'time': 'rated_at', 'title': 'title'}[role] }}
    {% endif %} AS "{{ role }}",
{% endfor %}
FROM judged WHERE fault IS NULL
{% endmacro %}

{# The latest row of a key wins: by time, where a row with one beats a row without, and then by place. #}
{% macro drop_repeats(key, timed) %}
{% set columns = '"' ~ key | join('", "') ~ '"' %}
DELETE FROM clean WHERE rowid IN (
    SELECT clean.rowid FROM clean
    SEMI JOIN (SELECT {{ columns }} FROM clean GROUP BY ALL HAVING count(*) > 1) USING ({{ columns }})
    QUALIFY row_number() OVER (
        PARTITION BY {{ columns }} ORDER BY {{ '"time" DESC NULLS LAST,' if timed }} clean.rowid DESC) > 1
)
{% endmacro %}
