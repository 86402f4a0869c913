package dev.tandem.batch.file;

import dev.tandem.batch.internal.task.TaskMemory;
import dev.tandem.features.annotation.Internal;
import dev.tandem.storage.io.Location;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.api.WriteSupport;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.io.DelegatingSeekableInputStream;
import org.apache.parquet.io.InputFile;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.PositionOutputStream;
import org.apache.parquet.io.SeekableInputStream;

/** Opens Parquet files without a Spark session. */
@Internal
public final class ParquetFiles {
  private static final int MAX_ROWS_PER_SIZE_CHECK = 64;

  private ParquetFiles() {}

  /** Adapts {@code file} to Parquet's input interface. */
  public static InputFile toInputFile(Location file) {
    return new InputFile() {
      @Override
      public long getLength() throws IOException {
        return file.getSize();
      }

      @Override
      public String toString() {
        return file.toString();
      }

      @Override
      public SeekableInputStream newStream() throws IOException {
        SeekableByteChannel channel = file.openChannel();
        return new DelegatingSeekableInputStream(Channels.newInputStream(channel)) {
          @Override
          public long getPos() throws IOException {
            return channel.position();
          }

          @Override
          public void seek(long position) throws IOException {
            channel.position(position);
          }
        };
      }
    };
  }

  /** Opens the output stream of a new file. */
  public interface OutputOpener {
    OutputStream open() throws IOException;
  }

  /** Adapts {@code file} to Parquet's output interface, with buffering. */
  public static OutputFile toOutputFile(OutputOpener file) {
    return new OutputFile() {
      @Override
      public PositionOutputStream create(long blockBytes) throws IOException {
        return new org.apache.parquet.io.DelegatingPositionOutputStream(
            new BufferedOutputStream(file.open(), 1 << 16)) {
          private long position;

          @Override
          public long getPos() {
            return position;
          }

          @Override
          public void write(int value) throws IOException {
            position++;
            super.write(value);
          }

          @Override
          public void write(byte[] bytes) throws IOException {
            write(bytes, 0, bytes.length);
          }

          @Override
          public void write(byte[] bytes, int offset, int length) throws IOException {
            position += length;
            super.write(bytes, offset, length);
          }
        };
      }

      @Override
      public PositionOutputStream createOrOverwrite(long blockBytes) throws IOException {
        return create(blockBytes);
      }

      @Override
      public boolean supportsBlockSize() {
        return false;
      }

      @Override
      public long defaultBlockSize() {
        return -1;
      }
    };
  }

  public static ParquetMetadata readFooter(Location file) throws IOException {
    try (ParquetFileReader reader = ParquetFileReader.open(toInputFile(file))) {
      return reader.getFooter();
    }
  }

  /**
   * Returns a writer builder with Snappy compression. Dictionary encoding is off, unless the caller
   * enables it for a column.
   */
  public static <T> ParquetWriter.Builder<T, ?> createWriterBuilder(
      OutputOpener file, WriteSupport<T> support) {
    return new Builder<>(toOutputFile(file), support)
        .withConf(new Configuration(false))
        .withCompressionCodec(CompressionCodecName.SNAPPY)
        .withRowGroupSize(TaskMemory.ROW_GROUP_BYTES)
        // By default 100 to 10,000 rows pass between two size checks, and a row can have megabytes.
        .withMinRowCountForPageSizeCheck(1)
        .withMaxRowCountForPageSizeCheck(MAX_ROWS_PER_SIZE_CHECK)
        .withDictionaryEncoding(false)
        .withSizeStatisticsEnabled(false);
  }

  private static final class Builder<T> extends ParquetWriter.Builder<T, Builder<T>> {
    private final WriteSupport<T> support;

    Builder(OutputFile file, WriteSupport<T> support) {
      super(file);
      this.support = support;
    }

    @Override
    protected Builder<T> self() {
      return this;
    }

    @Override
    @SuppressWarnings("deprecation") // The deprecated overload is the abstract one.
    protected WriteSupport<T> getWriteSupport(Configuration settings) {
      return support;
    }
  }
}
