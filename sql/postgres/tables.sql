{% import "postgres/unpaired.sql" as unpaired with context %}

DO {% filter dollar_quoted %}
DECLARE
    publication name := (SELECT min(pubname) FROM pg_publication_tables WHERE schemaname = {{ model.schema | literal }} AND tablename = '_log');
BEGIN
    IF publication IS NOT NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'publication %s would send the recommender''s tables too, and stop its subscribers: have it name your own tables or schemas', publication
        );
    END IF;
END
{% endfilter %};

{{ unpaired.table() }}

-- A row of the batch that a fold holds in memory.
CREATE TYPE {{ made("TYPE", "_change") }} AS (
    user_id {{ engine.id_column(model.user_type) }},
    item_id {{ engine.id_column(model.item_type) }},
    value integer,
    sign integer,
    copies integer,
    total bigint
);

-- Counts changes, so that most writers learn that it is not their turn to fold without reading a table.
CREATE SEQUENCE {{ made("SEQUENCE", "_writes") }} MINVALUE 0;

-- Until this Unix time a worker folds, and writers need not. A sequence takes no lock and leaves no dead row.
CREATE SEQUENCE {{ made("SEQUENCE", "_worker_until") }};

-- Always empty. An insert here asks for a fold when its transaction commits.
CREATE TABLE {{ made("TABLE", "_turns") }} ();

-- Under a later publication FOR ALL TABLES, a table without a key would refuse every DELETE.
{% for table in ["_log", "_trust_log", "_turns", "_model", "_pageranks"] %}
ALTER TABLE {{ schema }}.{{ table }} REPLICA IDENTITY FULL;
{% endfor %}

-- Room on each page lets a fold update sums in place, without touching the index.
{% for table in ["_user_sums", "_item_sums", "_user_pairs", "_item_pairs"] %}
ALTER TABLE {{ schema }}.{{ table }} SET (fillfactor = 90);
{% endfor %}

-- These churn, so they are vacuumed by rows changed, not by share. Shrinking one would lock out writers.
{% for table in ["_log", "_trust_log", "_turns", "_state", "_unpaired"] %}
ALTER TABLE {{ schema }}.{{ table }} SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 500, vacuum_truncate = false);
{% endfor %}
