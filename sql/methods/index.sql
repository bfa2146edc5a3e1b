{# The methods by name. To add one, write its file and list it here and in icfsql/methods.py. #}
{% import "methods/blend.sql" as blend with context %}
{% import "methods/pearson.sql" as pearson with context %}
{% import "methods/slope_one.sql" as slope_one with context %}
{% import "methods/vote.sql" as vote with context %}

{% macro scores(method, scope) -%}
{% if method == "default" -%}
{{ blend.blend(scope) if scope.targeted else vote.vote(scope) }}
{%- elif method in ("icf", "pearson") -%}
{{ pearson[method](scope) }}
{%- else -%}
{{ slope_one[method](scope) }}
{%- endif %}
{%- endmacro %}
