{# Each source as the text columns c0, c1, ..., in its own order. Nothing is left to DuckDB's guessing. #}

{% macro settings() %}
SET TimeZone = 'UTC';
SET Calendar = 'gregorian';
SET pandas_analyze_sample = {{ 2 ** 62 }};  -- an object column's last value counts for its type too
{% endmacro %}

{% macro delimited(path, dialect, width, parallel=false) %}
{% set quote = '' if dialect.quoting == 'none' else '"' %}
SELECT * FROM read_csv(
    {{ path | literal }}, auto_detect = false, header = false, strict_mode = true, hive_partitioning = false,
    delim = {{ dialect.delimiter | literal }}, quote = '{{ quote }}', escape = '{{ quote }}', new_line = '\n',
    parallel = {{ parallel }}, columns = { {% for at in range(width) %}'c{{ at }}': 'VARCHAR', {% endfor %} })
{% endmacro %}

{# A line that is no JSON comes back as NULL, in its place. #}
{% macro json_objects(path) -%}
read_ndjson_objects({{ path | literal }}, ignore_errors = true, hive_partitioning = false)
{%- endmacro %}

{% macro json_lines(path, pointers) %}
SELECT {% for pointer in pointers %}cells[{{ loop.index }}] AS c{{ loop.index0 }}, {% endfor %}
FROM (
    SELECT json_extract_string(json, [{{ pointers | map('literal') | join(', ') }}]) AS cells
    FROM {{ json_objects(path) }}
)
{% endmacro %}

{% macro malformed_json(path, limit) %}
SELECT count(*), min(ordinality - 1, {{ limit }})
FROM {{ json_objects(path) }} WITH ORDINALITY
WHERE json IS NULL OR NOT starts_with(json, '{')
{% endmacro %}

{% macro parquet(path) -%}
read_parquet({{ path | literal }}, hive_partitioning = false)
{%- endmacro %}

{% macro keep_frame() %}
CREATE TABLE kept_frame AS FROM frame
{% endmacro %}

{% macro describe(relation) %}
DESCRIBE FROM {{ relation }}
{% endmacro %}

{% macro typed(relation, types) %}
SELECT
{% for type in types %}
    {% set cell = 'c' ~ loop.index0 %}
    {% if type in ('FLOAT', 'DOUBLE') or type.startswith('DECIMAL') and not type.endswith((',0)', ']')) %}
    {# One gap makes pandas hold a column of integers as floats: 7.0 is the id 7. #}
    CASE WHEN isnan({{ cell }}) THEN NULL
         WHEN {{ cell }} = trunc({{ cell }}) AND abs({{ cell }}) < 2 ** 53 THEN {{ cell }}::BIGINT::VARCHAR
         ELSE {{ cell }}::VARCHAR END
    {% elif type == 'BOOLEAN' %}
    {{ cell }}::INTEGER::VARCHAR
    {% else %}
    {{ cell }}::VARCHAR
    {% endif %} AS {{ cell }},
{% endfor %}
FROM {{ relation }} AS source({% for type in types %}c{{ loop.index0 }}{{ ', ' if not loop.last }}{% endfor %})
{% endmacro %}
