package dev.tandem.batch.internal.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tandem.storage.io.Location;
import io.delta.kernel.defaults.engine.fileio.OutputFile;
import io.delta.kernel.defaults.engine.hadoopio.HadoopFileIO;
import io.delta.kernel.defaults.engine.hadoopio.HadoopOutputFile;
import io.delta.kernel.utils.CloseableIterator;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/**
 * Delta Kernel's file I/O for one table. It writes commits with {@link Location#createIfAbsent}, so
 * that the lake's lease fences them as it does every other commit.
 */
final class CommitFileIO extends HadoopFileIO {
  private final Configuration configuration;
  private final Location logDirectory;

  CommitFileIO(Configuration configuration, Location logDirectory) {
    super(configuration);
    this.configuration = configuration;
    this.logDirectory = logDirectory;
  }

  @Override
  public OutputFile newOutputFile(String path) {
    String name = new Path(path).getName();
    if (!name.matches("\\d{20}\\.json")) {
      // A checkpoint and its pointer only speed up reading the commits.
      return super.newOutputFile(path);
    }
    return new HadoopOutputFile(configuration, path) {
      @Override
      public void writeAtomically(CloseableIterator<String> actions, boolean overwrite)
          throws IOException {
        byte[] content = (String.join("\n", actions.toInMemoryList()) + "\n").getBytes(UTF_8);
        if (!logDirectory.resolve(name).createIfAbsent(content)) {
          throw new FileAlreadyExistsException(path);
        }
      }
    };
  }
}
