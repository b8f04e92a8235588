package io.sparktensor.spark.shim;

/** Marks a vector that is not filled again, so that whoever has read its batch may close it. */
public interface FreedByReader {}
