{# A list: a method's items first, then popular ones, filtered before the page is cut. #}
{% import "api/paging.sql" as paging with context %}
{% import "methods/common.sql" as common with context %}
{% import "methods/index.sql" as methods with context %}
{% import "methods/popular.sql" as popular with context %}

{# `who` defines `subjects` and `own`. Yields (rank, item_id, score, source), after the subject if there are `many`. #}
{% macro recommend(method, who, many=false) -%}
{% set scope = {"many": many, "targeted": false, "held_out": false} %}
{% set s_, o_ = common.subject(scope, "s"), common.subject(scope, "o") %}
{% set keep_rated = engine.derived("coalesce(_include_rated, false)") %}
WITH {{ who }},
{{ methods.scores(method, scope) }},
personal AS (
{% if method == "default" %}
    SELECT {{ s_ }}s.item_id, s.score FROM scores AS s WHERE s.score > 0
{% else %}
    {% set score = common.rounded(common.as_rating("s.score")) %}
    SELECT {{ s_ }}s.item_id, {{ score }} AS score
    FROM scores AS s
    WHERE s.support >= {{ engine.derived("coalesce(_min_support, 1)") }}
    {% if method == "icf" %}
      AND {{ score }} > {{ common.rounded(common.setting("icf_threshold")) }}
    {% endif %}
{% endif %}
),
offers AS (
    SELECT s.*, {{ engine.real("NULL") }} AS popularity, 0 AS rated FROM personal AS s
    UNION ALL
    SELECT {{ o_ }}o.item_id, NULL, NULL, 1 FROM own AS o WHERE NOT {{ keep_rated }}
{% if method != "icf" %}
    UNION ALL
    {{ filling(many, keep_rated) | indent(4) }}
{% endif %}
)
SELECT {{ common.subject(scope, "t") }}t.place AS rank, t.item_id, t.score,
       CASE WHEN t.tier = 1 THEN {{ method | literal }} ELSE 'popular' END AS source
FROM (
    {% set page %}
    {% call paging.page("t.tier ASC, t.score DESC, t.item_id ASC", many) %}
SELECT {{ o_ }}o.item_id, coalesce(max(o.score), max(o.popularity)) AS score,
       CASE WHEN max(o.score) IS NULL THEN 2 ELSE 1 END AS tier
FROM offers AS o
WHERE {{ paging.is_wanted("o.item_id") | indent(2) }}
GROUP BY {{ o_ }}o.item_id
HAVING max(o.rated) = 0
    {% endcall %}
    {% endset %}
    {{ page | indent(4) }}
) AS t
{%- endmacro %}

{# Popular items, enough to fill each list that the method leaves short. #}
{% macro filling(many, keep_rated) -%}
{% set scored = popular.popularity() %}
{% if many %}
{% set order = "t.score DESC, t.item_id ASC" %}
SELECT d.subject, p.item_id, NULL, p.score, 0
FROM (
    SELECT c.subject, sum(c.rated) + {{ paging.last_rank() }} AS depth
    FROM (SELECT subject, 1 AS rated FROM own UNION ALL SELECT subject, 0 FROM subjects) AS c
    GROUP BY c.subject
) AS d
{% call engine.join_first("p", "d.depth") %}
    SELECT t.*, row_number() OVER (ORDER BY {{ order }}) AS place
    FROM ({{ scored | indent(4) }}) AS t
    WHERE {{ paging.is_wanted("t.item_id") | indent(6) }}
{% endcall %}
{%- elif engine.skips_unneeded_steps %}
SELECT p.item_id, NULL, p.score, 0
FROM (
    SELECT * FROM ({{ scored | indent(4) }}) AS t
    WHERE {{ paging.is_wanted("t.item_id") | indent(6) }}
    ORDER BY t.score DESC, t.item_id ASC
    LIMIT {{ paging.last_rank() }} + (SELECT count(*) FROM own)
) AS p
WHERE {{ paging.last_rank() }} > (
    SELECT count(*) FROM (
        SELECT 1 FROM personal AS s
        WHERE ({{ keep_rated }} OR NOT {{ engine.is_in("s.item_id", "SELECT item_id FROM own") }})
          AND {{ paging.is_wanted("s.item_id") | indent(10) }}
        LIMIT {{ paging.last_rank() }}
    ) AS enough
)
{%- else %}
SELECT p.item_id, NULL, p.score, 0
FROM ({{ scored }}) AS p
{# Whether the list may be short is quicker to plan than whether it is. #}
WHERE (SELECT count(*) FROM personal) - (SELECT count(*) FROM own)
      < {{ engine.derived("CASE WHEN _among IS NULL THEN " ~ paging.LAST_RANK ~ " + coalesce(len(_exclude), 0) ELSE 1e18 END") }}
{%- endif %}
{%- endmacro %}
