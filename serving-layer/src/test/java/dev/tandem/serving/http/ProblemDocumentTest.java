package dev.tandem.serving.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.features.error.ErrorCode;
import dev.tandem.features.error.TandemException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProblemDocumentTest {
  @ParameterizedTest
  @CsvSource({"INVALID_ARGUMENT, 400", "TIME_OUT_OF_RANGE, 422", "UNAVAILABLE, 503"})
  void anErrorCodeDeterminesTheStatus(ErrorCode code, int status) {
    assertThat(ProblemDocument.from(new TandemException(code, "Why.")))
        .isEqualTo(new ProblemDocument(status, code, "Why."));
  }

  @Test
  void aServerErrorDisclosesItsCodeButNotItsMessage() {
    String detail = "The server failed. Its log has the cause.";
    assertThat(ProblemDocument.from(new TandemException(ErrorCode.IO_FAILURE, "/private/path")))
        .isEqualTo(new ProblemDocument(500, ErrorCode.IO_FAILURE, detail));
    assertThat(ProblemDocument.from(new IllegalStateException("/private/path")))
        .isEqualTo(new ProblemDocument(500, ErrorCode.INTERNAL, detail));
  }
}
