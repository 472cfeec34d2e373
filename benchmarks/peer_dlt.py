"""Loads a CSV into an existing table by dlt's fastest path. Run in an environment that has dlt."""

import os
import sys
import tempfile

os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"

import dlt
import pyarrow as pa
import pyarrow.csv

url, path = sys.argv[1:]
types = {"start_date": pa.timestamp("us"), "encounter_num": pa.int32(), "patient_num": pa.int32()}


@dlt.resource(name="observation_fact", write_disposition="append")
def facts():
    yield from pyarrow.csv.open_csv(
        path,
        pyarrow.csv.ReadOptions(block_size=16 << 20),
        convert_options=pyarrow.csv.ConvertOptions(column_types=types, strings_can_be_null=True),
    )


with tempfile.TemporaryDirectory() as folder:
    # dlt insists on a host name. The socket named in the URL's query takes its place.
    destination = dlt.destinations.postgres(url.replace("@/", "@localhost/"))
    pipeline = dlt.pipeline("peer", folder, destination=destination, dataset_name="peer")
    pipeline.run(facts, loader_file_format="csv")
