"""Sources as Spark reads them: on the executors where it can, else through the driver."""
