package io.sparktensor.spark.format.parquet;

import org.apache.parquet.column.ColumnDescriptor;
import org.jspecify.annotations.Nullable;

/**
 * A leaf of the file, and what a decoder is told that it is.
 *
 * @param conversion the type whose values are converted for the decoder, if they are. If that is
 *     {@link ExtraType#UNTYPED}, {@code shown} may be any leaf at or below the stored one's path.
 */
public record PresentedLeaf(
    ColumnDescriptor stored, ColumnDescriptor shown, @Nullable ExtraType conversion) {}
