{#
  How a row of a followed table becomes ids and a rating. These objects are made once and never replaced.
  PostgreSQL stores them parsed, so they follow a renamed table or column, and a retype or drop is refused.
#}
{% import "model/attachable.sql" as attachable with context %}
{% import "postgres/catalog.sql" as catalog with context %}
{% set ratings, trust = model.attached, model.attached_trust %}

{% macro field(name, followed, type, expression) -%}
CREATE FUNCTION {{ made("FUNCTION", name) }}({{ followed.sql_name }}) RETURNS {{ type }}
LANGUAGE sql STABLE PARALLEL SAFE RETURN {{ expression }};
{%- endmacro %}

{% macro id_field(name, followed, position, kind) -%}
{{ field(name, followed, engine.id_type(kind), "CAST(($1)." ~ followed.columns[position] | identifier ~ " AS " ~ engine.id_type(kind) ~ ")") }}
{%- endmacro %}

{% macro rating_field(name) -%}
{% if ratings.columns[2:] %}
{% set column = "($1)." ~ ratings.columns[2] | identifier %}
DO {% filter dollar_quoted %}
BEGIN
    IF EXISTS (
        SELECT FROM ({{ catalog.columns(ratings) }}) AS c
        WHERE c.name = {{ ratings.columns[2] | literal }} AND c.type IN ('smallint', 'integer', 'bigint', 'double precision')
    ) THEN
        {{ field(name, ratings, "double precision", engine.real(column)) }}
    ELSE
        -- Through numeric and within bounds, so that no value overflows a double. NaN ends up off every scale.
        {{ field(name, ratings, "double precision", "CASE WHEN %s IS NOT NULL THEN %s END" % (
            column, engine.real("round(least(greatest(CAST(%s AS numeric), -1e7), 1e7), 20)" % column))) }}
    END IF;
END
{% endfilter %};
{%- else %}
{{ field(name, ratings, "double precision", engine.real("1")) }}
{%- endif %}
{%- endmacro %}
DO {% filter dollar_quoted %}
DECLARE
    refusal text := (
{{ attachable.refusal() }}
    );
BEGIN
    IF refusal IS NOT NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = refusal;
    END IF;
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'attach needs READ COMMITTED, or it would miss writes made while it runs';
    END IF;
END
{% endfilter %};

{{ catalog.create_schema() }}

{{ id_field("_user_of", ratings, 0, model.user_type) }}
{{ id_field("_item_of", ratings, 1, model.item_type) }}
{{ rating_field("_stated_rating_of" if ratings.where else "_rating_of") }}
{% if ratings.where %}

-- A partial index takes only an immutable condition on one row, and its dependencies name the columns.
DO {% filter dollar_quoted %}
DECLARE
    condition text := {{ ratings.where | literal }};
    fields text;
    unpinned regproc;
BEGIN
    CREATE TABLE {{ schema }}._probe (LIKE {{ ratings.sql_name }});
    BEGIN
        EXECUTE format('CREATE INDEX _probe_index ON %s._probe ((1)) WHERE (%s)', {{ schema | literal }}, condition);
    EXCEPTION WHEN OTHERS THEN
        RAISE invalid_parameter_value USING MESSAGE =
            'where must be an immutable condition on the table''s own columns: ' || replace(SQLERRM, 'index predicate', 'it');
    END;
    SELECT string_agg(format('($1).%I', a.attname), ', ') INTO fields
    FROM pg_depend AS d JOIN pg_attribute AS a ON (a.attrelid, a.attnum) = (d.refobjid, d.refobjsubid)
    WHERE d.classid = 'pg_class'::regclass AND d.objid = {{ (schema ~ "._probe_index") | literal }}::regclass;
    -- The triggers have a search_path of their own, under which such a function could fail for every row.
    SELECT p.oid INTO unpinned
    FROM pg_depend AS d JOIN pg_proc AS p ON (d.refclassid, d.refobjid) = ('pg_proc'::regclass, p.oid) JOIN pg_language AS l ON l.oid = p.prolang
    WHERE d.classid = 'pg_class'::regclass AND d.objid = {{ (schema ~ "._probe_index") | literal }}::regclass
      AND l.lanname NOT IN ('c', 'internal') AND p.prosqlbody IS NULL AND ('search_path=' <> ALL (SELECT left(unnest(p.proconfig), 12)));
    IF FOUND THEN
        RAISE invalid_parameter_value USING MESSAGE =
            format('where calls %1$s, which needs its own search_path: ALTER FUNCTION %1$s SET search_path FROM CURRENT', unpinned);
    END IF;
    DROP TABLE {{ schema }}._probe;
    EXECUTE format(
        'CREATE FUNCTION %s(%s) RETURNS boolean LANGUAGE sql STABLE RETURN (SELECT (%s) FROM (SELECT %s) AS r)',
        {{ made("FUNCTION", "_matches") | literal }}, {{ ratings.sql_name | literal }}, condition, fields
    );
END
{% endfilter %};

-- A row for which the condition raises an error is left out, like one that is off the scale.
CREATE FUNCTION {{ made("FUNCTION", "_rating_of") }}({{ ratings.sql_name }}) RETURNS double precision
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS {% filter dollar_quoted %}
BEGIN
    RETURN CASE WHEN {{ schema }}._matches($1) THEN {{ schema }}._stated_rating_of($1) END;
EXCEPTION
    WHEN insufficient_resources OR operator_intervention OR system_error OR transaction_rollback THEN RAISE;
    WHEN OTHERS THEN RETURN 'NaN';
END
{% endfilter %};
{% endif %}

CREATE FUNCTION {{ made("FUNCTION", "_sees_all_of", ["regclass"]) }}(regclass) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF row_security_active($1) THEN
        RAISE insufficient_privilege USING MESSAGE = format('row-level security hides rows of %s from %s', $1, current_user);
    END IF;
    IF {{ catalog.has_children("$1") }} THEN
        RAISE wrong_object_type USING MESSAGE = format('%s has inheritance children, whose writes its triggers miss', $1);
    END IF;
    RETURN true;
END
$$;

{# The view goes when any column that it reads is dropped. `unseen` are functions that it calls through PL/pgSQL. #}
{% macro view(name, followed, fields, unseen=[]) -%}
CREATE VIEW {{ made("VIEW", name) }} AS
SELECT {% for column in fields %}{{ schema }}._{{ column | replace("_id", "") }}_of(r.*) AS {{ column }}{{ ", " if not loop.last }}{% endfor %}

FROM {{ followed.sql_name }} AS r
-- A branch of its own, since a policy that hides every row would keep a filter from running.
UNION ALL
SELECT {{ (["NULL"] * fields | length) | join(", ") }} WHERE NOT {{ schema }}._sees_all_of({{ followed.sql_name | literal }})
{%- for function in unseen %} AND {{ (schema ~ "." ~ function) | literal }}::regproc IS NOT NULL{% endfor %}

OFFSET 0;  -- so that no condition on these columns computes them a second time
{%- endmacro %}
{{ view("_followed", ratings, ["user_id", "item_id", "rating"], ["_matches", "_stated_rating_of"] if ratings.where else []) }}
{% if trust %}

{{ id_field("_truster_of", trust, 0, model.user_type) }}
{{ id_field("_trustee_of", trust, 1, model.user_type) }}
{{ view("_followed_trust", trust, ["truster_id", "trustee_id"]) }}
{% endif %}
