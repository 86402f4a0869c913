package dev.tandem.serving;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tandem.serving.http.HttpApi;
import dev.tandem.serving.http.HttpSecurity;
import dev.tandem.serving.store.EmbeddedStore;
import dev.tandem.serving.store.OnlineStore;
import dev.tandem.storage.catalog.Lake;
import dev.tandem.storage.catalog.Manifest;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A request reads a remote store in batches, and a local store key by key. */
class PrefetchTest {
  private static final int ROW_COUNT = 300;
  private static ServingFixture fixture;

  /** The number of keys in each read of the online store. */
  private final List<Integer> readSizes = new CopyOnWriteArrayList<>();

  @BeforeAll
  static void startFixture(@TempDir Path directory) throws Exception {
    fixture = new ServingFixture(directory);
    fixture.applyEvent(0, 3, "", "7", 10);
    fixture.project.lake().getCatalog().publish(fixture.writeBatchViewWithEvents(1, "7", 3));
  }

  @AfterAll
  static void stopFixture() {
    fixture.close();
  }

  @Test
  void aRemoteStoreGetsOneReadForEachGroupOfRowsAndNoneOnceCached() throws Exception {
    postRowsTwice(true);
    assertThat(readSizes).containsExactly(256, ROW_COUNT - 256);
  }

  @Test
  void aLocalStoreIsReadKeyByKey() throws Exception {
    postRowsTwice(false);
    assertThat(readSizes).hasSize(ROW_COUNT).containsOnly(1);
  }

  private void postRowsTwice(boolean isRemote) throws Exception {
    int port = HttpApi.findFreePort(HttpSecurity.LOCAL, 0);
    String body =
        IntStream.range(0, ROW_COUNT)
            .mapToObj(index -> "{\"k\": " + index + "}")
            .collect(Collectors.joining(",", "{\"features\": [\"total\"], \"rows\": [", "]}"));
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(HttpSecurity.LOCAL.getUrl(port) + "/v1/features"))
            .POST(HttpRequest.BodyPublishers.ofString(body))
            .build();
    try (ServingService service =
            new ServingService(
                fixture.project, fixture.kafka, new RecordingStore(isRemote, readSizes), _ -> {});
        HttpApi _ = new HttpApi(service, fixture.kafka, HttpSecurity.LOCAL, port);
        HttpClient client = HttpClient.newHttpClient()) {
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> service.getStatus().batchViewVersion() == 1);
      for (int attempt = 0; attempt < 2; attempt++) {
        JsonNode reply =
            new ObjectMapper()
                .readTree(client.send(request, HttpResponse.BodyHandlers.ofString()).body());
        assertThat(reply.findValues("values"))
            .extracting(values -> values.get("total").asInt())
            .isEqualTo(IntStream.range(0, ROW_COUNT).mapToObj(key -> key == 7 ? 13 : 0).toList());
      }
    }
  }

  /** An embedded store that adds the key count of each read to {@code readSizes}. */
  private record RecordingStore(boolean isRemote, List<Integer> readSizes) implements OnlineStore {
    @Override
    public BatchView open(Lake lake, List<Manifest.FileGroup> fileGroups, Path directory) {
      BatchView delegate = new EmbeddedStore().open(lake, fileGroups, directory);
      return new BatchView() {
        @Override
        public byte[] get(byte[] key) {
          readSizes.add(1);
          return delegate.get(key);
        }

        @Override
        public List<byte[]> multiGet(List<byte[]> keys) {
          readSizes.add(keys.size());
          return delegate.multiGet(keys);
        }

        @Override
        public void scan(byte kind, Predicate<byte[]> visitor) {
          delegate.scan(kind, visitor);
        }

        @Override
        public boolean isDamaged() {
          return delegate.isDamaged();
        }

        @Override
        public void load() {
          delegate.load();
        }

        @Override
        public void close() {
          delegate.close();
        }
      };
    }
  }
}
