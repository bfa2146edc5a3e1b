{# From the cells of a source to clean rows, by the rules of sql/loading. Faults are named as they are there. #}
{% import "loading/values.sql" as values %}
{% set UUID = "'^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$'" %}

{# A whole float in a typed column is that integer. #}
{% macro text(role, type, trims) -%}
{% if trims -%}
nullif(btrim(`{{ role }}`, ' ' || chr(9) || chr(160) || decode(unhex('E280AFE38080'), 'utf-8')), '')
{%- elif type in ("float", "double") or type.startswith("decimal") -%}
CASE WHEN `{{ role }}` = try_cast(`{{ role }}` AS bigint) AND abs(`{{ role }}`) < {{ "1e19" if type.startswith("decimal") else "9e15" }}
     THEN CAST(CAST(`{{ role }}` AS bigint) AS string) ELSE CAST(`{{ role }}` AS string) END
{%- else -%}
nullif(CAST(`{{ role }}` AS string), '')
{%- endif %}
{%- endmacro %}

{# Spark would read 4d as 4. A comma is a decimal one, unless it could mark thousands. #}
{% macro number(cell) -%}
CASE WHEN {{ cell }} RLIKE '^[-+−]?[\d.,]+([eE][-+]?\d+)?$' AND {{ cell }} NOT RLIKE '^[-+]?[1-9]\d{0,2},\d{3}$'
     THEN try_cast(translate({{ cell }}, ',−', '.-') AS double) END
{%- endmacro %}

{% macro time(cell) -%}
{% set count = "try_cast(" ~ cell ~ " AS double)" %}
CAST(CASE
    WHEN {{ cell }} RLIKE '^(19|20)\d{6}(\d{6})?$' AND try_to_timestamp(rpad({{ cell }}, 14, '0'), 'yyyyMMddHHmmss') IS NOT NULL
        THEN try_to_timestamp(rpad({{ cell }}, 14, '0'), 'yyyyMMddHHmmss')
    WHEN {{ count }} IS NOT NULL THEN timestamp_micros(try_cast(round({{ count }} * CASE
        WHEN abs({{ count }}) < 1e11 THEN 1e6 WHEN abs({{ count }}) < 1e14 THEN 1e3 WHEN abs({{ count }}) < 1e17 THEN 1 ELSE 1e-3
    END) AS bigint))
    WHEN {{ cell }} RLIKE '^\d{4}[-/]' THEN try_cast(translate({{ cell }}, '/', '-') AS timestamp)
END AS timestamp_ntz)
{%- endmacro %}

{# `types` has Spark's type for each role. With `deletes`, an empty measure is no fault. #}
{% macro parsed(cells, types, trims, ids, measure, scale, deletes, max_rating, max_id_bytes) -%}
SELECT *, CASE
    WHEN flaw IS NOT NULL THEN flaw
    {% for role in ids %}
    WHEN `{{ role }}` IS NULL THEN '{{ role }} missing'
    WHEN octet_length(`{{ role }}`) > {{ max_id_bytes }} THEN '{{ role }} long'
    WHEN contains(`{{ role }}`, chr(0)) THEN '{{ role }} nul'
    WHEN NOT is_valid_utf8(`{{ role }}`) THEN 'encoding'
    {% endfor %}
    {% if measure %}
    {% if not deletes %}
    WHEN {{ measure }} IS NULL THEN '{{ measure }} missing'
    {% endif %}
    WHEN {{ measure }} IS NOT NULL AND number IS NULL THEN '{{ measure }} not_number'
    {% if scale %}
    WHEN number NOT BETWEEN {{ scale[0] | literal }} AND {{ scale[1] | literal }} THEN 'rating off_scale'
    {% endif %}
    WHEN abs(number) > {{ max_rating }} THEN '{{ measure }} huge'
    {% endif %}
    {% if "time" in types %}
    WHEN `time` IS NOT NULL AND NOT coalesce(year(rated_at) BETWEEN 1000 AND 9999, false)
         AND NOT {{ values.is_placeholder("`time`") }} AND NOT startswith(`time`, '0000-00-00') THEN 'time not_time'
    {% endif %}
END AS fault
FROM (
    SELECT *, {{ number(measure) if measure else "1e0" }} AS number,
           {{ time("`time`") if "time" in types else "CAST(NULL AS timestamp_ntz)" }} AS rated_at
    FROM (SELECT {% for role, type in types.items() %}{{ text(role, type, trims) }} AS `{{ role }}`, {% endfor %}flaw, place FROM {{ cells }})
)
{%- endmacro %}

{# An integer must read back as it was written: 007, +7 and 1e5 do not. #}
{% macro fits(id, type) -%}
{% if type == "uuid" %}{{ id }} RLIKE {{ UUID }}{% else %}CAST(try_cast({{ id }} AS {{ type }}) AS string) <=> {{ id }}{% endif %}
{%- endmacro %}

{% macro without_point(id) %}regexp_replace({{ id }}, '^(\d{1,15})\.0$', '$1'){% endmacro %}

{# What the ids of the good rows look like. Placeholders such as NULL have no say in the type. #}
{% macro census(columns) -%}
SELECT count_if({{ fits("id", "bigint") }}) AS fitting,
       count_if(NOT {{ fits("id", "bigint") }}) AS others,
       count_if(id RLIKE '^\d{1,15}\.0$') AS with_point,
       min(id) AS first,
       min(id) FILTER (WHERE id RLIKE '^(\d(\.\d+)?[eE]\+?\d\d|\d{16,}\.0)$' AND id RLIKE '[.+]') AS rounded
FROM ({% for table, role in columns %}SELECT `{{ role }}` AS id FROM {{ table }} WHERE fault IS NULL{{ " UNION ALL " if not loop.last }}{% endfor %})
WHERE NOT {{ values.is_placeholder("id") }}
{%- endmacro %}

{# `types` has the id type of each role. #}
{% macro judged(parsed, types) -%}
SELECT * EXCEPT (fault), CASE
    WHEN fault IS NOT NULL THEN fault
    {% for role, type in types.items() if type != "text" %}
    {% set id = "`" ~ role ~ "`" %}
    WHEN NOT {{ fits(id, type) }} AND NOT {{ fits(without_point(id), type) }}
        THEN CASE WHEN {{ values.is_placeholder(id) }} THEN '{{ role }} placeholder' ELSE '{{ role }} misfit' END
    {% endfor %}
END AS fault
FROM {{ parsed }}
{%- endmacro %}

{# An id that does not fit comes first, since it cannot be skipped. #}
{% macro verdict(judged, roles) -%}
SELECT count(*) AS total, count(fault) AS bad,
       min_by(struct(fault, place.file, `{{ roles | join("`, `") }}`), struct(fault NOT LIKE '% misfit', place))
           FILTER (WHERE fault IS NOT NULL) AS example
FROM {{ judged }}
{%- endmacro %}

{% macro typed(role, type) -%}
{% set id = "`" ~ role ~ "`" %}
{% if type == "text" %}{{ id }}{% elif type == "uuid" %}lower({{ id }}){% else %}CAST(substring_index({{ id }}, '.', 1) AS bigint){% endif %} AS {{ role }}_id
{%- endmacro %}

{# The latest row of a key wins: by time, where a row with one beats a row without, and then by place. #}
{% macro latest(judged, types) -%}
{% set key = types | join("_id, ") ~ "_id" %}
SELECT {{ key }}, number AS rating, rated_at
FROM (
    SELECT *, row_number() OVER (PARTITION BY {{ key }} ORDER BY rated_at DESC NULLS LAST, place DESC) AS age
    FROM (SELECT {% for role, type in types.items() %}{{ typed(role, type) }}, {% endfor %}number, rated_at, place FROM {{ judged }} WHERE fault IS NULL)
)
WHERE age = 1
{%- endmacro %}
