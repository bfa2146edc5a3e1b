{# DuckDB has no roles: whoever can open the file can read it. #}
