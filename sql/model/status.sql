{% import "model/budget.sql" as budget with context %}
{% import engine.name ~ "/catalog.sql" as catalog with context %}
{% import "model/netting.sql" as netting with context %}
{% import "model/pagerank.sql" as pagerank with context %}

-- One row for monitoring. It reads no table that is larger than the log or the list of users.
{% call engine.view("status", public=true) %}
SELECT CAST((SELECT n FROM {{ schema }}._totals) AS bigint) AS ratings,
{% for axis in axes %}
       (SELECT count(*) FROM {{ schema }}._{{ axis }}_totals) AS {{ axis }}s,
{% endfor %}
       (SELECT count(*) FROM {{ netting.all_of() }}) AS pending,
       folds,
{% for axis in axes %}
       {{ axis }}_cached AS {{ axis }}_pairs_cached,
       CAST({{ budget.pair_bound(axis) }} AS bigint) AS {{ axis }}_pairs_at_most,
{% endfor %}
       {{ pagerank.is_behind() | indent(7) }} AS pagerank_behind,
       EXISTS (SELECT 1 FROM {{ schema }}._gaps) AS incomplete,
       user_suspended OR item_suspended AS pairs_suspended
FROM {{ schema }}._state
{% endcall %}

{{ catalog.census("SELECT (SELECT count(*) FROM %s._source WHERE value IS NULL) AS left_out, (SELECT count(*) FROM %s._trust_edges) AS trust" % (schema, schema)) }}
