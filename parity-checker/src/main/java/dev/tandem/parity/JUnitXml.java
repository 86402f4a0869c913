package dev.tandem.parity;

import java.io.StringWriter;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamWriter;

/** Formats a {@link ParityReport} as JUnit XML, with one test case for each feature and path. */
public final class JUnitXml {
  private JUnitXml() {}

  /**
   * Returns the XML document of {@code report}, with {@code detail} as the body of each failure.
   */
  public static String of(ParityReport report, String detail) {
    StringWriter text = new StringWriter();
    try {
      XMLStreamWriter xml = XMLOutputFactory.newDefaultFactory().createXMLStreamWriter(text);
      xml.writeStartDocument("UTF-8", "1.0");
      xml.writeStartElement("testsuite");
      xml.writeAttribute("name", "tandem parity");
      xml.writeAttribute("tests", String.valueOf(report.results().size()));
      xml.writeAttribute(
          "failures",
          String.valueOf(
              report.results().stream().filter(tested -> tested.differingCount() > 0).count()));
      for (ParityReport.PathResult tested : report.results()) {
        xml.writeCharacters("\n");
        xml.writeStartElement("testcase");
        xml.writeAttribute("classname", tested.feature());
        xml.writeAttribute("name", tested.path());
        if (tested.differingCount() > 0) {
          xml.writeStartElement("failure");
          xml.writeAttribute(
              "message",
              tested.differingCount() + " of " + tested.comparedCount() + " values differ");
          // XML 1.0 cannot represent these characters, even escaped.
          xml.writeCharacters(detail.replaceAll("[\\p{Cc}\\uFFFE\\uFFFF&&[^\\n\\t]]", "?"));
          xml.writeEndElement();
        }
        xml.writeEndElement();
      }
      xml.writeEndDocument();
      xml.close();
    } catch (XMLStreamException e) {
      throw new IllegalStateException(e);
    }
    return text + "\n";
  }
}
