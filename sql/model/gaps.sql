{# A read is refused on this condition, with this message. #}
{% set CHECK = ("EXISTS (SELECT 1 FROM " ~ schema ~ "._gaps)", "'the recommender is incomplete: run rebuild'") %}
