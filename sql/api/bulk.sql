{# Whole-table forms of the calls, as plain queries, for engines that run them as one set. #}
{% import "api/predict.sql" as predicting with context %}
{% import "api/recommend.sql" as recommending with context %}
{% import "api/subjects.sql" as subjects with context %}

{# `users` is a query for user_id. `arguments` maps n, skip, among, exclude, include_rated and min_support to SQL. #}
{% macro recommend(method, users, arguments) -%}
WITH _arguments AS (SELECT {% for name, value in arguments.items() %}{{ value }} AS _{{ name }}{{ ", " if not loop.last }}{% endfor %})
SELECT r.subject AS user_id, r.rank, r.item_id, r.score, r.source
FROM (
    {{ recommending.recommend(method, subjects.many_users(users), many=true) | indent(4) }}
) AS r
{%- endmacro %}

{#
  `pairs` is a query for (user_id, item_id). With `held_out`, each must be a present rating, and is
  predicted as if it alone had never been given. Yields one row per distinct pair. `errors` names a table
  that holds the `errors` of methods/usefulness.sql already, so that batches need not each compute them.
#}
{% macro predict(method, pairs, min_support=1, held_out=false, errors=none) -%}
{% set asked -%}
SELECT DISTINCT p.user_id AS subject, p.user_id, p.item_id{{ ", o.value AS held" if held_out }} FROM ({{ pairs }}) AS p
{{- " JOIN own AS o ON o.user_id = p.user_id AND o.item_id = p.item_id" if held_out }}
{%- endset %}
{{ predicting.predict(method, subjects.many_users(pairs), asked, min_support, many=true, held_out=held_out, errors=errors) }}
{%- endmacro %}
