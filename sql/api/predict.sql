{# A rating: the method's where it has enough support, and the baseline otherwise. #}
{% import "methods/baseline.sql" as baseline with context %}
{% import "methods/common.sql" as common with context %}
{% import "methods/index.sql" as methods with context %}

{#
  `who` defines `subjects` and `own`, and `asked` is a query for distinct (subject, user_id, item_id),
  with `held` if `held_out`. Yields (user_id, item_id, prediction, support, source).
#}
{% macro predict(method, who, asked, min_support, many=false, held_out=false, errors=none) -%}
{% set scope = {"many": many, "targeted": true, "held_out": held_out, "errors": errors} %}
WITH {{ who }},
asked AS ({{ asked }}),
{{ baseline.targets(scope) }},
{{ methods.scores(method, scope) }}
SELECT t.user_id, t.item_id, {{ common.as_rating("coalesce(s.score, t.baseline)") }} AS prediction,
       CAST(coalesce(s.support, 0) AS bigint) AS support,
       CASE WHEN s.support > 0 THEN {{ method | literal }} ELSE 'baseline' END AS source
FROM targets AS t
LEFT JOIN scores AS s ON s.subject = t.subject AND s.item_id = t.item_id
{#- Without a co-rating, the default is left with its own bias terms, which are a better baseline. #}
{{- " AND s.support >= " ~ min_support if method != "default" }}
{%- endmacro %}
