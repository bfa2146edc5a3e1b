"""The same SQL on Spark, over Parquet files. See docs/spark.md. Importing this does not import PySpark."""

from icfsql.spark.building import Built, build
from icfsql.spark.changes import Applied, apply
from icfsql.spark.importing import import_model
from icfsql.spark.recommending import recommend

__all__ = ["Applied", "Built", "apply", "build", "import_model", "recommend"]
