package io.sparktensor.spark.sink;

import io.sparktensor.kernels.TensorException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** The rows of a WebDataset shard, each written as a sample when it arrives. */
final class ShardContent implements FileContent {
  private final StructType schema;
  private final List<ShardMember> members;
  private final int keyOrdinal;
  private final long quality;
  private final OutputFile file;
  private @Nullable TarArchiveOutputStream tar;
  private String lastKey = "";
  private long rows;

  ShardContent(StructType schema, WriteOptions options, OutputFile file) {
    this.schema = schema;
    this.members = ShardMember.of(schema);
    this.keyOrdinal =
        IntStream.range(0, schema.size())
            .filter(ordinal -> schema.apply(ordinal).name().equalsIgnoreCase(ShardMember.KEY))
            .findAny()
            .orElse(-1);
    this.quality = options.quality();
    this.file = file;
  }

  @Override
  public void add(InternalRow row) throws IOException {
    String key = keyOrdinal < 0 ? file.numberedName(rows++).replace('.', '-') : checkedKey(row);
    boolean hasMember = false;
    for (ShardMember member : members) {
      byte[] bytes = member.encode(row, quality);
      if (bytes != null) {
        TarArchiveEntry entry = new TarArchiveEntry(key + "." + member.extension());
        entry.setSize(bytes.length);
        entry.setModTime(0);
        tar().putArchiveEntry(entry);
        tar().write(bytes);
        tar().closeArchiveEntry();
        hasMember = true;
      }
    }
    if (!hasMember) {
      throw new TensorException(
          "every column of the sample '%s' is NULL, so it would have no member; filter such rows out"
              .formatted(key));
    }
  }

  /** A key must read back as it is, and stay within the folder that a shard is unpacked in. */
  private String checkedKey(InternalRow row) {
    String key =
        row.isNullAt(keyOrdinal)
            ? null
            : row.get(keyOrdinal, schema.apply(keyOrdinal).dataType()).toString();
    if (key == null
        || !key.matches("(?!/)([^\\\\\\p{Cntrl}]*/)?[^./\\\\\\p{Cntrl}]+")
        || List.of(key.split("/", -1)).contains("..")) {
      throw new TensorException(
              "%s cannot be a sample's key, which is a relative path without '..', and without a dot after its last slash; change or rename the column"
                  .formatted(key == null ? "NULL" : "'" + key + "'"))
          .in("column key");
    }
    if (key.equals(lastKey)) {
      throw new TensorException(
              "two neighbouring rows have the key '%s', and would read back as one sample"
                  .formatted(key))
          .in("column key");
    }
    lastKey = key;
    return key;
  }

  private TarArchiveOutputStream tar() throws IOException {
    if (tar == null) {
      tar = new TarArchiveOutputStream(file.output(), StandardCharsets.UTF_8.name());
      tar.setLongFileMode(TarArchiveOutputStream.LONGFILE_POSIX);
      tar.setAddPaxHeadersForNonAsciiNames(true);
    }
    return tar;
  }

  @Override
  public void finish() throws IOException {
    tar().close();
  }
}
