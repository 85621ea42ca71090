"""Jobs on other machines. temporalio and fsspec are imported only once a queue is in use."""
