{# What the ids of the good rows look like. Placeholders such as `NULL` have no say in the type. #}
{% import 'values.sql' as values %}

{% macro good_ids(ids) %}
{% for role in ids.roles %}
    SELECT n, "{{ role }}" AS id FROM parsed WHERE fault IS NULL {{ 'UNION ALL' if not loop.last }}
{% endfor %}
{% endmacro %}

{% macro tested(query, type) %}
SELECT *,
    {% if type == 'uuid' %}
    try_cast(id AS UUID) IS NULL AS misfit,
    {% else %}
    {# An integer must read back as it was written: 007, +7 and 1e5 do not. #}
    try_cast(id AS {{ type }})::VARCHAR IS DISTINCT FROM id AS misfit,
    {% endif %}
    regexp_full_match(id, '\d{1,15}\.0') AND try_cast(id AS {{ type }})::VARCHAR || '.0' = id AS with_point,
    regexp_full_match(id, '\d(\.\d+)?[eE]\+\d\d|\d{16,}\.0') AS rounded,
    {{ values.is_placeholder('id') }} AS placeholder
FROM ({{ query }})
{% endmacro %}

{% macro census(ids) %}
SELECT count(*) FILTER (NOT misfit), count(*) FILTER (misfit AND NOT placeholder), count(*) FILTER (with_point),
       count(*) FILTER (rounded), count(*) FILTER (placeholder)
FROM ({{ tested('SELECT DISTINCT id FROM (' ~ good_ids(ids) ~ ')', ids.type or 'bigint') }})
{% endmacro %}

{% macro first(ids, test) %}
SELECT n, id FROM ({{ tested(good_ids(ids), ids.type or 'bigint') }})
WHERE {{ test }} AND NOT placeholder ORDER BY n LIMIT 1
{% endmacro %}
