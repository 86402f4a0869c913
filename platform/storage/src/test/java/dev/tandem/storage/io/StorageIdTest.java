package dev.tandem.storage.io;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StorageIdTest {
  @Test
  void inodeNumbersDecideWhereBothIdsHaveOne() {
    StorageId recorded = new StorageId("/missing/lake", 7L);
    assertThat(new StorageId("/missing/mount", 7L).matches(recorded)).isTrue();
    assertThat(new StorageId("/missing/lake", 8L).matches(recorded)).isFalse();
    assertThat(new StorageId("/missing/lake", null).matches(recorded)).isTrue();
    assertThat(new StorageId("/missing/mount", null).matches(recorded)).isFalse();
  }

  @Test
  void aSymbolicLinkMatchesItsTargetAndAnotherDirectoryDoesNot(@TempDir Path directory)
      throws IOException {
    Path lake = Files.createDirectory(directory.resolve("lake"));
    Path link = Files.createSymbolicLink(directory.resolve("link"), lake);
    Path other = Files.createDirectory(directory.resolve("other"));
    StorageId recorded = StorageId.of(Location.of(lake));

    assertThat(StorageId.of(Location.of(link)).matches(recorded)).isTrue();
    assertThat(StorageId.of(Location.of(other)).matches(recorded)).isFalse();
    // A snapshot is another directory with the same inode number.
    assertThat(new StorageId(other.toString(), recorded.inode()).matches(recorded)).isFalse();
  }
}
