// NOT COMPILED AGAINST THE ENGINE. It is written for Unreal 5.3 and later, and may need small fixes.

#include "SurefootGame.h"

#include "Engine/Engine.h"
#include "Engine/World.h"
#include "GameFramework/PlayerState.h"
#include "GameFramework/WorldSettings.h"
#include "Kismet/GameplayStatics.h"
#include "Misc/App.h"
#include "SurefootComponent.h"
#include "SurefootPolicy.h"

DEFINE_LOG_CATEGORY(LogSurefoot);

namespace
{
	std::vector<std::string> ToNames(const TArray<FString>& Texts)
	{
		std::vector<std::string> Names;
		for (const FString& Text : Texts)
		{
			Names.push_back(ToUtf8(Text));
		}
		return Names;
	}

	std::vector<Surefoot::Part> ToParts(const TArray<FSurefootField>& Fields)
	{
		std::vector<Surefoot::Part> Parts;
		for (const FSurefootField& Field : Fields)
		{
			const std::string Name = ToUtf8(Field.Name);
			Parts.push_back(Field.Categories > 0 ? Surefoot::categories(Name, Field.Categories, Field.Count) : Surefoot::floats(Name, Field.Count));
			Parts.back().criticOnly = Field.bCriticOnly;
		}
		return Parts;
	}

	Surefoot::Part ToPart(const FSurefootSet& Set)
	{
		const std::string Name = ToUtf8(Set.Name);
		Surefoot::Part Part = Set.bOptional ? Surefoot::optionalOf(Name, ToParts(Set.Element)) : Surefoot::setOf(Name, Set.MaxElements, ToParts(Set.Element));
		Part.criticOnly = Set.bCriticOnly;
		return Part;
	}

	Surefoot::Part ToPart(const FSurefootHead& Head)
	{
		switch (Head.Kind)
		{
		case ESurefootHeadKind::Discrete:
			return Surefoot::discrete(ToUtf8(Head.Name), Head.Choices, Head.Count);
		case ESurefootHeadKind::Binary:
			return Surefoot::binary(ToUtf8(Head.Name), Head.Count);
		default:
			return Surefoot::continuous(ToUtf8(Head.Name), Head.Low, Head.High, Head.Count);
		}
	}

	Surefoot::Group ToGroup(const FSurefootGroup& Declared)
	{
		Surefoot::Group Group;
		Group.name = ToUtf8(Declared.Name);
		Group.observation = ToParts(Declared.Observation);
		for (const FSurefootSet& Set : Declared.Sets)
		{
			Group.observation.push_back(ToPart(Set));
		}
		for (const FSurefootImage& Image : Declared.Images)
		{
			Group.observation.push_back(Surefoot::image(ToUtf8(Image.Name), Image.Height, Image.Width, Image.Channels));
		}
		for (const FSurefootHead& Head : Declared.Action)
		{
			Group.action.push_back(ToPart(Head));
		}
		return Group;
	}
}

void FSurefootGame::Start()
{
	Surefoot::Settings Settings;
	for (const FSurefootGroup& Group : Component->Groups)
	{
		Settings.groups.push_back(ToGroup(Group));
	}
	Settings.ticksPerSecond = Component->TicksPerSecond;
	Settings.ticksPerDecision = Component->TicksPerDecision;
	Settings.search = static_cast<Surefoot::Search>(Component->LookForTrainer);
	Settings.shipping = UE_BUILD_SHIPPING != 0;
	Settings.patience = Component->Patience;
	Settings.name = ToUtf8(UGameplayStatics::GetCurrentLevelName(Component));
	Settings.address = ToUtf8(Component->Address);
	Settings.endless = Component->bEndless;
	Settings.teams = ToNames(Component->Teams);
	Settings.numberOptions = ToNames(Component->NumberOptions);
	Settings.state = ToParts(Component->StateFields);
	Session.start(Settings);
}

void FSurefootGame::Stop()
{
	Session.stop();
	FixTimeStep(false);
	Hold(false);
}

void FSurefootGame::BeforeTick()
{
	UWorld* World = Component->GetWorld();
	Hold(false);
	if (World->IsPaused()) // by the editor, or by the game
	{
		Session.pause();
		return;
	}
	Session.setPolicy(Component->Policy ? Component->Policy->GetRuntime() : Surefoot::Policy());
	Session.setNoise(Component->bOverrideNoise ? std::optional<double>(Component->Noise) : std::nullopt);
	Session.setRealTime(Component->bRealTime);
	const Surefoot::Tick Next = Session.tick(*this, World->GetTimeSeconds());
	Hold(Next == Surefoot::Tick::Hold);
	if (Next == Surefoot::Tick::Quit)
	{
		FPlatformMisc::RequestExit(false);
	}
}

void FSurefootGame::onReset(uint64_t Seed) { Component->OnReset.Broadcast(static_cast<int32>(Seed)); }

void FSurefootGame::onReport() { Component->OnReport.Broadcast(); }

void FSurefootGame::onAct() { Component->OnAct.Broadcast(); }

void FSurefootGame::onDecideAlone() { Component->OnDecideAlone.Broadcast(); }

void FSurefootGame::onModeChanged(Surefoot::Mode Mode)
{
	FixTimeStep(Mode == Surefoot::Mode::Trainer);
	Component->OnModeChanged.Broadcast(static_cast<ESurefootMode>(Mode));
}

void FSurefootGame::onProblem(const std::string& Text)
{
	const FString Message = FromUtf8(Text);
	UE_LOG(LogSurefoot, Error, TEXT("%s"), *Message);
#if !UE_BUILD_SHIPPING
	GEngine->AddOnScreenDebugMessage(-1, 20.0f, FColor::Red, TEXT("Surefoot: ") + Message);
#endif
	Component->OnProblem.Broadcast(Message);
}

void FSurefootGame::FixTimeStep(bool bFix)
{
	if (bFix == bFixed)
	{
		return;
	}
	bFixed = bFix;
	if (bFix)
	{
		bWasFixed = FApp::UseFixedTimeStep();
		EarlierStep = FApp::GetFixedDeltaTime();
	}
	FApp::SetUseFixedTimeStep(bFix || bWasFixed);
	FApp::SetFixedDeltaTime(bFix ? 1.0 / Component->TicksPerSecond : EarlierStep);
}

// A world is paused while its settings name any player state as the pauser. The class's default object serves
// as that, so this needs no player controller, no game mode that allows pausing, and no new player in the game.
void FSurefootGame::Hold(bool bHold)
{
	const UWorld* World = Component->GetWorld();
	AWorldSettings* Settings = World ? World->GetWorldSettings() : nullptr;
	APlayerState* Pauser = GetMutableDefault<APlayerState>();
	if (Settings && Settings->GetPauserPlayerState() == (bHold ? nullptr : Pauser)) // the game's own pause is left alone
	{
		Settings->SetPauserPlayerState(bHold ? Pauser : nullptr);
	}
}
