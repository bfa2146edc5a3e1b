{# The tables of one recommender. Names that start with an underscore are private. #}
{% import "model/pairs.sql" as pairs with context %}
{% set user, item = engine.id_column(model.user_type), engine.id_column(model.item_type) %}
{% macro data_table(name, public=false) -%}
CREATE TABLE {{ "IF NOT EXISTS " if name in adopted }}{{ made("USER TABLE", name, public=public) }}
{%- endmacro %}
{% if not model.attached %}

-- Write here. Triggers check each rating and log it.
{{ data_table("ratings") }} (
    user_id {{ engine.public_id_column(model.user_type) }} NOT NULL,
    item_id {{ engine.public_id_column(model.item_type) }} NOT NULL,
    rating double precision{{ "" if model.has_ratings else " DEFAULT 1" }},
    rated_at timestamp DEFAULT {{ engine.utc_now }},  -- so that loading an older file does not undo it
    PRIMARY KEY (user_id, item_id)
);
{% endif %}
{% if not model.attached_trust %}

{{ data_table("trust") }} (
    truster_id {{ engine.public_id_column(model.user_type) }} NOT NULL,
    trustee_id {{ engine.public_id_column(model.user_type) }} NOT NULL,
    PRIMARY KEY (trustee_id, truster_id)
);
{% endif %}

{{ data_table("items", public=true) }} (
    item_id {{ engine.public_id_column(model.item_type) }} PRIMARY KEY,
    title text
);

-- Insert a row to fold the log now.
CREATE TABLE {{ made("TABLE", "sync_requests") }} (requested_at timestamp DEFAULT now());

-- One row. An UPDATE takes effect in the next query.
CREATE TABLE {{ made("TABLE", "settings", public=true) }} (
{% for setting in settings %}
    {{ setting.name }} {{ setting.sql_type }} NOT NULL DEFAULT {{ setting.default_for(model.scale) | literal }}
    {% if setting.choices %}
        CHECK ({{ setting.name }} IN ({{ setting.choices | map("literal") | join(", ") }})),
    {% else %}
        CHECK ({{ setting.name }} BETWEEN {{ setting.low | literal }} AND {{ setting.high | literal }}),
    {% endif %}
{% endfor %}
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row)
);
INSERT INTO {{ schema }}.settings DEFAULT VALUES;

-- What this recommender is, and the objects that belong to it, as JSON.
CREATE TABLE {{ made("TABLE", "_model", public=true) }} (format_version integer NOT NULL, definition text NOT NULL, objects text NOT NULL);
INSERT INTO {{ schema }}._model VALUES ({{ format_version }}, '{}', '[]');  -- filled in last

-- A row here says why the model lacks ratings until its next rebuild.
CREATE TABLE {{ made("TABLE", "_gaps", public=true) }} (reason text NOT NULL);
{% if model.attached %}
INSERT INTO {{ schema }}._gaps VALUES ('the rows that its table already held have not been read');
{% endif %}

-- Writers only append here: +1 for a new value, -1 for an old one. A value is rating * {{ model.unit }}.
CREATE TABLE {{ made("TABLE", "_log") }} (
    user_id {{ user }},  -- never NULL, which the planner must not know: see the indexes
    item_id {{ item }},
    value integer NOT NULL,
    sign integer NOT NULL
);

-- Any row here means that trust has changed since PageRank was computed.
CREATE TABLE {{ made("TABLE", "_trust_log") }} (changed boolean NOT NULL DEFAULT true);

-- Only a fold or a rebuild writes the tables from here on. Each starts by raising `folds`.
CREATE TABLE {{ made("TABLE", "_state") }} (
    only_row boolean{{ engine.row_key }} DEFAULT true CHECK (only_row),
    folds bigint NOT NULL DEFAULT 0,
    n bigint NOT NULL DEFAULT 0,
    total bigint NOT NULL DEFAULT 0,
{% for axis in axes %}
    {{ axis }}_count bigint NOT NULL DEFAULT 0,
    {{ axis }}_overlaps bigint NOT NULL DEFAULT 0,  -- sum of n * (n - 1) over {{ axis }}s
    {{ axis }}_cached boolean NOT NULL DEFAULT {{ model.may_cache(axis) | literal }},
    {{ axis }}_suspended boolean NOT NULL DEFAULT false,  -- it was cached until a backlog, and waits for a rebuild
{% endfor %}
    ranked_damping double precision  -- the damping that _pageranks was computed with
);
INSERT INTO {{ schema }}._state DEFAULT VALUES;

-- The folded ratings, kept in both orders. `value` is the mean of a key's `copies`.
CREATE TABLE {{ made("TABLE", "_by_user") }} (
    user_id {{ user }} NOT NULL,
    item_id {{ item }} NOT NULL,
    value integer NOT NULL,
    copies integer NOT NULL,
    total bigint NOT NULL
);

CREATE TABLE {{ made("TABLE", "_by_item") }} (
    item_id {{ item }} NOT NULL,
    user_id {{ user }} NOT NULL,
    value integer NOT NULL
);
{% for axis in axes %}
{% set id = user if axis == "user" else item %}

CREATE TABLE {{ made("TABLE", "_" ~ axis ~ "_sums") }} (
    {{ axis }}_id {{ id }} NOT NULL,
    n bigint NOT NULL,
    total bigint NOT NULL,
    squares bigint NOT NULL
);

-- Sums over the {{ other[axis] }}s that {{ axis }}s a and b share, in both orders. Empty when not cached.
CREATE TABLE {{ made("TABLE", "_" ~ axis ~ "_pairs") }} (
    a {{ id }} NOT NULL,
    b {{ id }} NOT NULL,
{% for sum in pairs.SUMS %}
    {{ sum }} bigint NOT NULL{{ "," if not loop.last }}
{% endfor %}
);
{% endfor %}

-- PageRank is (1 - damping) * (1 + boost). Users whom nobody trusts have no row.
CREATE TABLE {{ made("TABLE", "_pageranks") }} (
    user_id {{ user }} NOT NULL,
    boost double precision NOT NULL
);
