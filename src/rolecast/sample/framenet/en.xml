<?xml version="1.0" encoding="UTF-8"?>
<fullTextAnnotation xmlns="http://framenet.icsi.berkeley.edu">
  <header>
    <corpus name="Rolecast" description="Model-labelled sample" ID="1">
      <document name="sample" description="Model-labelled sample" ID="1"/>
    </corpus>
  </header>
  <sentence corpID="1" docID="1" sentNo="1" paragNo="1" aPos="0" ID="1">
    <text>The farmer sold two horses to his cousin.</text>
    <annotationSet status="UNANN" ID="1"/>
    <annotationSet frameName="Commerce_sell" luName="sell.v" status="AUTO_APP" ID="2">
      <layer name="Target" rank="1">
        <label name="Target" start="11" end="14"/>
      </layer>
      <layer name="FE" rank="1">
        <label name="Seller" start="0" end="9"/>
        <label name="Goods" start="16" end="25"/>
        <label name="Buyer" start="27" end="39"/>
      </layer>
    </annotationSet>
  </sentence>
  <sentence corpID="1" docID="1" sentNo="2" paragNo="1" aPos="0" ID="2">
    <text>The guests arrived at midnight.</text>
    <annotationSet status="UNANN" ID="3"/>
    <annotationSet frameName="Arriving" luName="arrive.v" status="AUTO_APP" ID="4">
      <layer name="Target" rank="1">
        <label name="Target" start="11" end="17"/>
      </layer>
      <layer name="FE" rank="1">
        <label name="Theme" start="0" end="9"/>
        <label name="Time" start="19" end="29"/>
        <label name="Goal" itype="DNI"/>
      </layer>
    </annotationSet>
  </sentence>
  <sentence corpID="1" docID="1" sentNo="3" paragNo="1" aPos="0" ID="3">
    <text>The boxer broke the referee's nose.</text>
    <annotationSet status="UNANN" ID="5"/>
    <annotationSet frameName="Cause_harm" luName="break.v" status="AUTO_APP" ID="6">
      <layer name="Target" rank="1">
        <label name="Target" start="10" end="14"/>
      </layer>
      <layer name="FE" rank="1">
        <label name="Agent" start="0" end="8"/>
        <label name="Body_part" start="16" end="33"/>
      </layer>
      <layer name="FE" rank="2">
        <label name="Victim" start="16" end="28"/>
      </layer>
    </annotationSet>
  </sentence>
  <sentence corpID="1" docID="1" sentNo="4" paragNo="1" aPos="0" ID="4">
    <text>Irina likes the mountains.</text>
    <annotationSet status="UNANN" ID="7"/>
    <annotationSet frameName="Experiencer_focus" luName="like.v" status="AUTO_APP" ID="8">
      <layer name="Target" rank="1">
        <label name="Target" start="6" end="10"/>
      </layer>
      <layer name="FE" rank="1">
        <label name="Experiencer" start="0" end="4"/>
        <label name="Content" start="12" end="24"/>
      </layer>
    </annotationSet>
  </sentence>
  <sentence corpID="1" docID="1" sentNo="5" paragNo="1" aPos="0" ID="5">
    <text>We bought fresh cheese yesterday.</text>
    <annotationSet status="UNANN" ID="9"/>
    <annotationSet frameName="Commerce_buy" luName="buy.v" status="AUTO_APP" ID="10">
      <layer name="Target" rank="1">
        <label name="Target" start="3" end="8"/>
      </layer>
      <layer name="FE" rank="1">
        <label name="Buyer" start="0" end="1"/>
        <label name="Goods" start="10" end="21"/>
        <label name="Time" start="23" end="31"/>
      </layer>
    </annotationSet>
  </sentence>
  <sentence corpID="1" docID="1" sentNo="6" paragNo="1" aPos="0" ID="6">
    <text>The teacher said that the train had left.</text>
    <annotationSet status="UNANN" ID="11"/>
    <annotationSet frameName="Statement" luName="say.v" status="AUTO_APP" ID="12">
      <layer name="Target" rank="1">
        <label name="Target" start="12" end="15"/>
      </layer>
      <layer name="FE" rank="1">
        <label name="Speaker" start="0" end="10"/>
        <label name="Message" start="17" end="39"/>
      </layer>
    </annotationSet>
    <annotationSet frameName="Departing" luName="leave.v" status="AUTO_APP" ID="13">
      <layer name="Target" rank="1">
        <label name="Target" start="36" end="39"/>
      </layer>
      <layer name="FE" rank="1">
        <label name="Theme" start="22" end="30"/>
        <label name="Source" itype="DNI"/>
      </layer>
    </annotationSet>
  </sentence>
  <sentence corpID="1" docID="1" sentNo="7" paragNo="1" aPos="0" ID="7">
    <text>The monks built a wooden church in the forest.</text>
    <annotationSet status="UNANN" ID="14"/>
    <annotationSet frameName="Building" luName="build.v" status="AUTO_APP" ID="15">
      <layer name="Target" rank="1">
        <label name="Target" start="10" end="14"/>
      </layer>
      <layer name="FE" rank="1">
        <label name="Agent" start="0" end="8"/>
        <label name="Created_entity" start="16" end="30"/>
        <label name="Place" start="32" end="44"/>
      </layer>
    </annotationSet>
  </sentence>
  <sentence corpID="1" docID="1" sentNo="8" paragNo="1" aPos="0" ID="8">
    <text>The children are eating in the garden.</text>
    <annotationSet status="UNANN" ID="16"/>
    <annotationSet frameName="Ingestion" luName="eat.v" status="AUTO_APP" ID="17">
      <layer name="Target" rank="1">
        <label name="Target" start="17" end="22"/>
      </layer>
      <layer name="FE" rank="1">
        <label name="Ingestor" start="0" end="11"/>
        <label name="Place" start="24" end="36"/>
        <label name="Ingestibles" itype="INI"/>
      </layer>
    </annotationSet>
  </sentence>
  <sentence corpID="1" docID="1" sentNo="9" paragNo="1" aPos="0" ID="9">
    <text>My bicycle was stolen last night.</text>
    <annotationSet status="UNANN" ID="18"/>
    <annotationSet frameName="Theft" luName="steal.v" status="AUTO_APP" ID="19">
      <layer name="Target" rank="1">
        <label name="Target" start="15" end="20"/>
      </layer>
      <layer name="FE" rank="1">
        <label name="Goods" start="0" end="9"/>
        <label name="Time" start="22" end="31"/>
        <label name="Perpetrator" itype="CNI"/>
      </layer>
    </annotationSet>
  </sentence>
  <sentence corpID="1" docID="1" sentNo="10" paragNo="1" aPos="0" ID="10">
    <text>Andrei wants to send a parcel to his sister.</text>
    <annotationSet status="UNANN" ID="20"/>
    <annotationSet frameName="Desiring" luName="want.v" status="AUTO_APP" ID="21">
      <layer name="Target" rank="1">
        <label name="Target" start="7" end="11"/>
      </layer>
      <layer name="FE" rank="1">
        <label name="Experiencer" start="0" end="5"/>
        <label name="Event" start="13" end="42"/>
      </layer>
    </annotationSet>
    <annotationSet frameName="Sending" luName="send.v" status="AUTO_APP" ID="22">
      <layer name="Target" rank="1">
        <label name="Target" start="16" end="19"/>
      </layer>
      <layer name="FE" rank="1">
        <label name="Sender" start="0" end="5"/>
        <label name="Theme" start="21" end="28"/>
        <label name="Recipient" start="30" end="42"/>
      </layer>
    </annotationSet>
  </sentence>
  <sentence corpID="1" docID="1" sentNo="11" paragNo="1" aPos="0" ID="11">
    <text>The shepherd heard a wolf near the lake.</text>
    <annotationSet status="UNANN" ID="23"/>
    <annotationSet frameName="Perception_experience" luName="hear.v" status="AUTO_APP" ID="24">
      <layer name="Target" rank="1">
        <label name="Target" start="13" end="17"/>
      </layer>
      <layer name="FE" rank="1">
        <label name="Perceiver_passive" start="0" end="11"/>
        <label name="Phenomenon" start="19" end="24"/>
        <label name="Ground" start="26" end="38"/>
      </layer>
    </annotationSet>
  </sentence>
  <sentence corpID="1" docID="1" sentNo="12" paragNo="1" aPos="0" ID="12">
    <text>The nurse helped the old man.</text>
    <annotationSet status="UNANN" ID="25"/>
    <annotationSet frameName="Assistance" luName="help.v" status="AUTO_APP" ID="26">
      <layer name="Target" rank="1">
        <label name="Target" start="10" end="15"/>
      </layer>
      <layer name="FE" rank="1">
        <label name="Helper" start="0" end="8"/>
        <label name="Benefited_party" start="17" end="27"/>
        <label name="Goal" itype="DNI"/>
      </layer>
    </annotationSet>
  </sentence>
</fullTextAnnotation>
