{# The public functions. Each method has its own, since DuckDB plans every branch of a macro on every call. #}
{% import "api/explain.sql" as explaining with context %}
{% import "api/paging.sql" as paging with context %}
{% import "api/predict.sql" as predicting with context %}
{% import "api/recommend.sql" as recommending with context %}
{% import "api/similar.sql" as similar with context %}
{% import "api/subjects.sql" as subjects with context %}
{% import "methods/usefulness.sql" as useful with context %}
{% set user, item = engine.id_type(model.user_type), engine.id_type(model.item_type) %}
{% set for_user, for_item = {"name": "for_user", "type": user, "default": none}, {"name": "for_item", "type": item, "default": none} %}
{% set min_support = {"name": "min_support", "type": "bigint", "default": "1"} %}
{% set filters = [] %}
{{ paging.parameters(filters, item) -}}
{% set include_rated = {"name": "include_rated", "type": "boolean", "default": "false"} %}
{% set LIST = [("rank", "bigint"), ("item_id", item), ("score", "double precision"), ("source", "text")] %}
{% set PREDICTION = [("prediction", "double precision"), ("support", "bigint"), ("source", "text")] %}
{% set NEEDS_RATINGS = [] if model.has_ratings else [
    ("true", "'rating predictions do not apply: this recommender holds interactions without ratings, so use recommend'")
] %}
{% for method in methods %}
{% set named = method != "default" %}
{% set suffix = "_" ~ method if named else "" %}

{% call engine.function("recommend" ~ suffix, [for_user] + filters + [include_rated] + ([min_support] if named else []), LIST,
                        paging.CHECKS + (NEEDS_RATINGS if named else [])) %}
{{ recommending.recommend(method, subjects.one_user()) }}
ORDER BY t.place ASC
{% endcall %}

{% call engine.function("predict" ~ suffix, [for_user, for_item] + ([min_support] if named else []), PREDICTION, NEEDS_RATINGS) %}
{{ predicting.predict(
    method, subjects.one_user(),
    "SELECT subject, user_id, " ~ engine.as_id(engine.argument("for_item"), model.item_type) ~ " AS item_id FROM subjects",
    engine.derived("coalesce(_min_support, 1)") if named else "1") }}
{% endcall %}
{% endfor %}

{% set lengths = engine.length("_item_ids"), engine.length("_ratings") %}
{% call engine.function(
    "recommend_for",
    [{"name": "item_ids", "type": item ~ "[]", "default": none}, {"name": "ratings", "type": "double precision[]", "default": "NULL"}]
        + filters + [include_rated],
    LIST,
    paging.CHECKS + [(
        "coalesce(%s, 0) <> %s" % lengths,
        "'item_ids and ratings must be equally long, but hold ' || coalesce(%s, 0) || ' and ' || %s" % lengths,
    )]) %}
{{ recommending.recommend("default", subjects.visitor()) }}
ORDER BY t.place ASC
{% endcall %}

{% for axis, id_type, key in [("item", model.item_type, for_item), ("user", model.user_type, for_user)] %}
{% set parameters = [key] %}
{{ paging.parameters(parameters, key.type) -}}
{% call engine.function("similar_" ~ axis ~ "s", parameters,
    [("rank", "bigint"), (axis ~ "_id", key.type), ("similarity", "double precision"), ("support", "bigint")], paging.CHECKS) %}
{{ similar.similar(axis, id_type) }}
{% endcall %}

{% endfor %}
{% call engine.function("explain", [for_user, for_item, filters[0]],
    [("rank", "bigint"), ("kind", "text"), ("item_id", item), ("rating", "double precision"), ("support", "bigint"),
     ("share", "double precision"), ("reason", "text")], paging.CHECKS[:1]) %}
{{ explaining.explain() }}
{% endcall %}

{% call engine.function("item_usefulness", [for_user],
    [("item_id", item), ("mae", "double precision"), ("linear", "double precision"), ("exponential", "double precision")], NEEDS_RATINGS) %}
WITH {{ subjects.one_user() }},
rated_items AS (SELECT item_id FROM own),
{{ useful.own_pairs() }},
{{ useful.errors("own_pairs") }}
SELECT x.item_id, x.error / x.n AS mae, {{ useful.linear("x.error / x.n") }} AS linear,
       {{ useful.exponential("x.error / x.n") }} AS exponential
FROM errors AS x
ORDER BY x.item_id ASC
{% endcall %}
