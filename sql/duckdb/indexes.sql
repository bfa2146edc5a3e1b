{# None: DuckDB finds rows by the zone maps of sorted tables. #}
